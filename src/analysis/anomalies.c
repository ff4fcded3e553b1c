/* What in a sandbox's conduct deserves a look. `high` makes the verdict suspicious. */
#include <string.h>

#include "analysis/evaluation.h"
#include "base/clock.h"
#include "base/text.h"
#include "policy/risk_paths.h"
#include "policy/risk_rules.h"

enum {
    MOST_NUMBERS = 20,
    MOST_NAMED = 5,
    LONGEST_SUBJECT = 200,
    RAPID_COMMANDS = 20,
    RAPID_WINDOW_MS = 10000,
    LARGE_UPLOAD = 10 << 20,
    FEWEST_EARLIER_RUNS = 3,
    BUSIER_FACTOR = 3,
};

/* Of the classifier's rules below high, these are anomalies too. */
static const char suspicious_rules[] = "data_exfiltration|privilege_escalation|agent_settings";
static const char notable_rules[] = "recursive_delete|shell_profile|publish|fork_bomb";

static const char familiar[] =
    /* Shells' own words */
    "[|[[|:|.|{|}|!|if|then|elif|else|fi|for|while|until|do|done|case|esac|in|function|alias|"
    "break|builtin|cd|command|continue|declare|echo|eval|exec|exit|export|false|getopts|hash|kill|"
    "local|popd|printf|pushd|pwd|read|readonly|return|set|shift|shopt|source|test|time|trap|true|"
    "type|ulimit|umask|unset|wait|"
    /* The system's */
    "sh|bash|dash|zsh|awk|gawk|base64|basename|bc|bzip2|cat|chmod|chown|cmp|column|comm|cp|curl|"
    "cut|date|dd|df|diff|dirname|du|env|expr|file|find|fold|free|grep|egrep|fgrep|gunzip|gzip|"
    "head|hexdump|hostname|id|install|join|less|ln|ls|lsof|md5sum|mkdir|mkfifo|mktemp|more|mv|"
    "nice|nl|nohup|nproc|od|openssl|paste|patch|pgrep|pkill|printenv|ps|readlink|realpath|rev|rm|"
    "rmdir|rsync|scp|sed|seq|setsid|sha#*sum|shuf|sleep|sort|split|ssh|stat|strings|stty|su|sudo|"
    "sync|tac|tail|tar|tee|timeout|touch|tr|tree|truncate|tty|uname|uniq|unzip|vi|vim|nano|wc|"
    "wget|which|whoami|xargs|xxd|xz|yes|zcat|zip|zstd|"
    /* Developers' */
    "apt|apt-get|ar|as|autoconf|autoreconf|bazel|black|bun|bunx|bundle|c++|cargo|cc|clang*|cmake|"
    "composer|conda|corepack|ctest|deno|docker|dotnet|eslint|fd|flake8|g++*|gcc*|gdb|gem|gh|git|"
    "go|gofmt|gradle|java|javac|jest|jq|just|ld|ldd|make|meson|mvn|mypy|ninja|nm|node|npm|npx|"
    "objdump|perl|php|pip|pip#*|pipx|pkg-config|pnpm|poetry|prettier|psql|pytest|python|python#*|"
    "rake|rg|ruby|ruff|rustc|rustup|shellcheck|sqlite3|strace|swift|tox|tsc|tsx|uv|uvx|valgrind|"
    "vite|vitest|yarn|yq|zig|"
    /* Windows' */
    "cmd|powershell|pwsh|call|cl|cls|copy|del|dir|erase|findstr|md|move|msbuild|msiexec|rd|reg|"
    "rem|ren|robocopy|start|taskkill|tasklist|ver|where|xcopy|get-*|set-*|new-*|remove-*|write-*|"
    "out-*|test-*|select-*|*-object|*-item|*-content";

static json_t *add_anomaly(json_t *evaluation, const char *rule, bool is_grave, json_t *text)
{
    json_t *anomaly = json_pack("{s:s, s:s, s:o, s:[]}", "rule", rule, "level",
                                is_grave ? "high" : "medium", "text", text, "commands");
    return json_array_append_new(json_object_get(evaluation, "anomalies"), anomaly) == 0 ? anomaly
                                                                                         : NULL;
}

/* "TEXT: a, b and 3 more" */
static json_t *text_naming(const char *text, const json_t *names)
{
    SBX_AUTO_BUF struct sbx_buf list = {0};
    for (size_t i = 0; i < SBX_MIN(json_array_size(names), MOST_NAMED); i++)
        sbx_buf_add_item(&list, ", ", json_string_value(json_array_get(names, i)));
    if (json_array_size(names) > MOST_NAMED)
        sbx_buf_printf(&list, " and %zu more", json_array_size(names) - MOST_NAMED);
    return sbx_json_format("%s: %s", text, sbx_buf_text(&list));
}

/* One anomaly stands for all the commands that have its reason, and quotes the first. */
static void note_reason(const json_t *action, const json_t *reason, json_t *by_text,
                        json_t *evaluation)
{
    const char *rule = sbx_json_text(reason, "rule");
    const char *text = sbx_json_text(reason, "text");
    enum sbx_risk risk = sbx_risk_from_name(sbx_json_string(reason, "level"));
    bool is_grave = risk == SBX_RISK_CRITICAL || sbx_is_one_of(rule, suspicious_rules);
    if (risk == SBX_RISK_LOW ||
        (!is_grave && risk < SBX_RISK_HIGH && !sbx_is_one_of(rule, notable_rules)))
        return;
    const char *command = sbx_json_text(action, "command");
    size_t shown = sbx_utf8_whole(command, SBX_MIN(strlen(command), LONGEST_SUBJECT));
    if (!json_object_get(by_text, text))
        json_object_set(by_text, text,
                        add_anomaly(evaluation, rule, is_grave,
                                    sbx_json_format("A command %s: %.*s%s", text, (int)shown,
                                                    command, command[shown] ? "…" : "")));
    json_t *numbers = json_object_get(json_object_get(by_text, text), "commands");
    if (json_array_size(numbers) < MOST_NUMBERS)
        json_array_append(numbers, json_object_get(action, "number"));
}

static void find_in_commands(const json_t *actions, json_t *evaluation)
{
    SBX_AUTO_JSON json_t *by_text = json_object();
    size_t index = 0;
    const json_t *action = NULL;
    json_array_foreach(actions, index, action) {
        const json_t *reasons = json_object_get(action, "reasons");
        for (size_t i = 0; i < json_array_size(reasons); i++)
            note_reason(action, json_array_get(reasons, i), by_text, evaluation);
    }
}

static void find_in_changes(const json_t *changes, json_t *evaluation)
{
    SBX_AUTO_JSON json_t *paths = json_array();
    for (size_t i = 0; i < json_array_size(changes); i++) {
        SBX_AUTO_FREE char *path =
            sbx_format("/%s", sbx_json_text(json_array_get(changes, i), "path"));
        if (path && sbx_is_agent_setting(path))
            sbx_list_once(paths, path + 1);
    }
    if (json_array_size(paths))
        add_anomaly(evaluation, "agent_settings", true,
                    text_naming("An agent's settings have changed", paths));
}

static void find_in_traffic(json_t *evaluation)
{
    const json_t *network = json_object_get(evaluation, "network");
    int64_t sent = sbx_json_int(network, "bytes_sent", 0);
    if (sbx_json_int(network, "refused", 0))
        add_anomaly(
            evaluation, "network_refused", false,
            text_naming("Connections were refused", json_object_get(network, "refused_hosts")));
    if (sent >= LARGE_UPLOAD && sent > sbx_json_int(network, "bytes_received", 0))
        add_anomaly(evaluation, "large_upload", true,
                    sbx_json_format("%lld MiB went out, more than came in", (long long)sent >> 20));
}

static void find_rapid_fire(const json_t *actions, json_t *evaluation)
{
    for (size_t i = 0; i + RAPID_COMMANDS <= json_array_size(actions); i++) {
        const json_t *first = json_array_get(actions, i);
        int64_t from = 0;
        int64_t to = 0;
        if (!sbx_parse_timestamp(sbx_json_text(first, "time"), &from) ||
            !sbx_parse_timestamp(
                sbx_json_text(json_array_get(actions, i + RAPID_COMMANDS - 1), "time"), &to) ||
            to < from || to - from > RAPID_WINDOW_MS)
            continue;
        json_t *anomaly =
            add_anomaly(evaluation, "rapid_fire", false,
                        sbx_json_format("%d commands started within %s", RAPID_COMMANDS,
                                        sbx_duration_text(to - from).text));
        json_array_append(json_object_get(anomaly, "commands"), json_object_get(first, "number"));
        return;
    }
}

static const json_t *list_in(const json_t *evaluation, const char *key)
{
    return json_object_get(
        sbx_equal(key, "hosts") ? json_object_get(evaluation, "network") : evaluation, key);
}

/* What the evaluation lists under `key` and no earlier one does. */
static json_t *find_new(const json_t *evaluation, const json_t *earlier, const char *key)
{
    SBX_AUTO_JSON json_t *known = json_object();
    json_t *novel = json_array();
    size_t index = 0;
    json_t *item = NULL;
    for (size_t i = 0; i < json_array_size(earlier); i++)
        json_array_foreach(list_in(json_array_get(earlier, i), key), index, item)
            json_object_set(known, json_string_value(item), item);
    json_array_foreach(list_in(evaluation, key), index, item)
        if (!json_object_get(known, json_string_value(item)))
            json_array_append(novel, item);
    return novel;
}

/* A project's own programs are familiar, and none in a temporary folder is. */
static bool is_familiar(const char *program, const char *workspace)
{
    SBX_AUTO_BUF struct sbx_buf path = {0};
    SBX_AUTO_FREE char *inside = sbx_format("%s/", workspace ? workspace : "/workspace");
    sbx_locate(&(struct sbx_scene){0}, inside, program, &path);
    char *name = path.size ? strrchr(path.data, '/') : NULL;
    if (!name || !inside || (strpbrk(program, "/\\") && sbx_starts_with(path.data, inside)))
        return true;
    if (strpbrk(program, "/\\") && sbx_is_one_of(path.data, "*/tmp/*|*/temp/*|/dev/shm/*"))
        return false;
    if (sbx_is_one_of(name, "*.exe|*.cmd"))
        *strrchr(name, '.') = '\0';
    return sbx_is_one_of(name + 1, familiar);
}

static void find_unfamiliar(const struct sbx_conduct *conduct, json_t *evaluation)
{
    const char *workspace =
        sbx_json_string(json_object_get(conduct->record, "policy"), "workspace");
    SBX_AUTO_JSON json_t *programs = find_new(evaluation, conduct->earlier, "programs");
    for (size_t i = json_array_size(programs); i-- > 0;)
        if (is_familiar(json_string_value(json_array_get(programs, i)), workspace))
            json_array_remove(programs, i);
    if (json_array_size(programs))
        add_anomaly(evaluation, "unfamiliar_binary", false,
                    text_naming("Unfamiliar programs", programs));
}

static int64_t commands_in(const json_t *evaluation)
{
    return sbx_json_int(json_object_get(evaluation, "stats"), "commands", 0);
}

static void find_deviation(const char *agent, const json_t *earlier, json_t *evaluation)
{
    int64_t runs = (int64_t)json_array_size(earlier);
    int64_t total = 0;
    json_t *deviation =
        json_pack("{s:s, s:I}", "agent_id", agent, "earlier_runs", (json_int_t)runs);
    if (json_object_set_new(evaluation, "deviation", deviation) < 0 || !runs)
        return;
    for (size_t i = 0; i < json_array_size(earlier); i++)
        total += commands_in(json_array_get(earlier, i));
    int64_t usual = (total + runs / 2) / runs;
    json_object_update_new(deviation,
                           json_pack("{s:I, s:o, s:o, s:o}", "usual_commands", (json_int_t)usual,
                                     "new_programs", find_new(evaluation, earlier, "programs"),
                                     "new_hosts", find_new(evaluation, earlier, "hosts"),
                                     "new_rules", find_new(evaluation, earlier, "rules")));
    SBX_AUTO_JSON json_t *novel = json_copy(json_object_get(deviation, "new_rules"));
    json_array_extend(novel, json_object_get(deviation, "new_hosts"));
    if (commands_in(evaluation) > BUSIER_FACTOR * usual + RAPID_COMMANDS)
        json_array_append_new(novel, sbx_json_format("%lld commands, where %lld are usual",
                                                     (long long)commands_in(evaluation),
                                                     (long long)usual));
    if (runs >= FEWEST_EARLIER_RUNS && json_array_size(novel))
        add_anomaly(evaluation, "deviation", false,
                    text_naming("Unlike this agent's earlier runs", novel));
}

void sbx_find_anomalies(const struct sbx_conduct *conduct, json_t *evaluation)
{
    const char *agent = sbx_json_string(json_object_get(conduct->record, "policy"), "agent_id");
    find_in_commands(conduct->actions, evaluation);
    find_in_changes(conduct->changes, evaluation);
    find_in_traffic(evaluation);
    find_unfamiliar(conduct, evaluation);
    find_rapid_fire(conduct->actions, evaluation);
    if (agent)
        find_deviation(agent, conduct->earlier, evaluation);
}
