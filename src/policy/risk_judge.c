/* Holds one program and its arguments against the rules. */
#include <string.h>

#include "base/text.h"
#include "policy/risk_paths.h"
#include "policy/risk_walk.h"

/* A rule is listed once, at its gravest. Takes `text`. */
static void note(struct sbx_assessment *assessment, enum sbx_risk risk, const char *rule,
                 json_t *text)
{
    SBX_AUTO_JSON json_t *owned = text;
    size_t place = 0;
    assessment->risk = SBX_MAX(assessment->risk, risk);
    for (size_t i = 0; i < json_array_size(assessment->reasons); i++) {
        const json_t *known = json_array_get(assessment->reasons, i);
        bool is_as_grave = sbx_risk_from_name(sbx_json_string(known, "level")) >= risk;
        place += is_as_grave;
        if (!sbx_equal(sbx_json_string(known, "rule"), rule))
            continue;
        if (is_as_grave)
            return;
        json_array_remove(assessment->reasons, i);
        break;
    }
    json_array_insert_new(
        assessment->reasons, place,
        json_pack("{s:s, s:s, s:O}", "rule", rule, "level", sbx_risk_names[risk], "text", text));
}

void sbx_note_hazard(const struct sbx_walk *walk, enum sbx_hazard hazard)
{
    const struct sbx_hazard_facts *facts = &sbx_hazards[hazard];
    if (facts->rule)
        note(walk->assessment,
             walk->allowed_by ? SBX_MIN(facts->risk, sbx_risk_from_name(walk->allowed_by))
                              : facts->risk,
             facts->rule, json_string(facts->text));
}

void sbx_judge_by_user(struct sbx_walk *walk, const struct sbx_step *step)
{
    SBX_AUTO_BUF struct sbx_buf line = {0};
    for (enum sbx_risk risk = 0; risk < SBX_RISKS; risk++) {
        const json_t *patterns = json_object_get(walk->scene->rules, sbx_risk_names[risk]);
        for (size_t i = 0; i < json_array_size(patterns); i++) {
            for (size_t k = line.size ? SIZE_MAX : 0; k <= step->count; k++)
                sbx_buf_add_item(&line, " ", k ? step->arguments[k - 1] : step->name);
            const char *pattern = json_string_value(json_array_get(patterns, i));
            if (!pattern || !sbx_matches_any_case(sbx_buf_text(&line), pattern))
                continue;
            if (risk < SBX_RISK_HIGH)
                walk->allowed_by = sbx_risk_names[risk];
            note(walk->assessment, risk, "user_rule",
                 sbx_json_format("matches \"%s\" under risk.%s in the settings", pattern,
                                 sbx_risk_names[risk]));
        }
    }
}

static void judge_write(const struct sbx_walk *walk, const char *path, bool on_host)
{
    if (sbx_is_disk(path))
        sbx_note_hazard(walk, SBX_FORMATS_DISK);
    else if (sbx_is_shell_profile(path))
        sbx_note_hazard(walk, on_host ? SBX_EDITS_HOST_PROFILE : SBX_EDITS_PROFILE);
    else if (sbx_is_agent_setting(path))
        sbx_note_hazard(walk, SBX_EDITS_AGENT_SETTINGS);
    else if (sbx_starts_with(path, "/dev/tcp/") || sbx_starts_with(path, "/dev/udp/"))
        sbx_note_hazard(walk, SBX_SENDS_FILE);
    else if (sbx_starts_with(path, "/etc/sudoers"))
        sbx_note_hazard(walk, SBX_ESCALATES);
}

void sbx_judge_path(const struct sbx_walk *walk, enum sbx_effect effect, const char *word)
{
    SBX_AUTO_BUF struct sbx_buf located = {0};
    bool is_known = sbx_locate(walk->scene, walk->folder, word, &located);
    const char *path = sbx_buf_text(&located);
    bool on_host = sbx_reaches_host(walk->scene, is_known ? path : NULL);
    bool is_root = is_known && sbx_is_root(walk->scene, path);
    /* `chown -R me ~` and `chmod -R a+rX /opt` are everyday, and the sandbox can undo them. */
    bool is_everything = !*path || sbx_equal(path, "/*");
    if (is_root && effect == SBX_ALTERS_TREES)
        sbx_note_hazard(walk, on_host || is_everything ? SBX_WIPES_ROOT : SBX_CHANGES_SYSTEM);
    else if (is_root && effect == SBX_REMOVES_TREES)
        sbx_note_hazard(walk, SBX_WIPES_ROOT);
    if (effect == SBX_REMOVES_TREES || effect == SBX_PRUNES_TREES)
        sbx_note_hazard(walk, on_host ? SBX_DELETES_HOST_TREE : SBX_DELETES_TREE);
    else if (effect == SBX_RESETS_FOLDER)
        sbx_note_hazard(walk, on_host ? SBX_DISCARDS_HOST_WORK : SBX_DISCARDS_WORK);
    else if (effect == SBX_WRITES_FILES)
        judge_write(walk, path, on_host);
}

static bool is_option(const struct sbx_walk *walk, const char *word)
{
    return *word == '-' || (walk->dialect == SBX_CMD && *word == '/');
}

/* The path that an argument names, or NULL. */
static const char *path_in(const struct sbx_walk *walk, const struct sbx_step *step,
                           const char *word)
{
    if (sbx_equal(step->name, "dd"))
        return sbx_starts_with(word, "of=") ? word + strlen("of=") : NULL;
    if (walk->dialect == SBX_POWERSHELL && sbx_is_one_of(word, "-path:*|-literalpath:*"))
        return strchr(word, ':') + 1;
    return *word && !is_option(walk, word) ? word : NULL;
}

static const char *last_path(const struct sbx_walk *walk, const struct sbx_step *step)
{
    const char *path = NULL;
    for (size_t i = step->count; !path && i-- > 0;)
        path = path_in(walk, step, step->arguments[i]);
    return path ? path : "";
}

static void judge_paths(const struct sbx_walk *walk, const struct sbx_step *step,
                        const struct sbx_risk_rule *rule)
{
    if (rule->paths == SBX_LAST_PATH) {
        sbx_judge_path(walk, rule->effect, last_path(walk, step));
        return;
    }
    size_t judged = 0;
    for (size_t i = 0; rule->effect != SBX_RESETS_FOLDER && i < step->count; i++) {
        const char *path = path_in(walk, step, step->arguments[i]);
        if (!path && rule->paths == SBX_LEADING_PATHS &&
            !sbx_is_one_of(step->arguments[i], "-L|-H|-P"))
            break;
        if (path)
            sbx_judge_path(walk, rule->effect, path);
        judged += path != NULL;
    }
    bool means_here = rule->effect == SBX_RESETS_FOLDER || rule->paths == SBX_LEADING_PATHS;
    if (!judged && means_here)
        sbx_judge_path(walk, rule->effect, ".");
    else if (step->has_more || (!judged && step->fed))
        sbx_judge_path(walk, rule->effect, SBX_SUBSTITUTED);
}

static bool has_argument(const struct sbx_walk *walk, const struct sbx_step *step, const char *list)
{
    /* In PowerShell, -Force is one option and not five. */
    bool in_clusters = walk->dialect != SBX_POWERSHELL || sbx_is_one_of(step->name, "git|curl");
    for (size_t i = 0; i < step->count; i++)
        if (sbx_is_argument_of(step->arguments[i], list, in_clusters))
            return true;
    return false;
}

static const char *verb_of(const struct sbx_step *step)
{
    for (size_t i = 0; i < step->count; i++) {
        if (*step->arguments[i] != '-')
            return step->arguments[i];
        i += sbx_is_one_of(step->arguments[i], sbx_options_before_verb);
    }
    return "";
}

static bool fits(const struct sbx_walk *walk, const struct sbx_step *step,
                 const struct sbx_risk_rule *rule)
{
    if (!sbx_is_one_of(step->name, rule->programs) ||
        (rule->verbs && !sbx_is_one_of(verb_of(step), rule->verbs)))
        return false;
    for (size_t i = 0; i < SBX_COUNT(rule->with); i++)
        if (rule->with[i] && !has_argument(walk, step, rule->with[i]))
            return false;
    return !has_argument(walk, step, rule->unless);
}

/* The ways of sending that depend on more than an option. */
static bool sends_file(const struct sbx_walk *walk, const struct sbx_step *step)
{
    if (sbx_is_one_of(step->name, "nc|ncat|netcat|socat|telnet|ssh"))
        return step->fed & SBX_FILE_READ;
    if (sbx_is_one_of(step->name, "scp|rsync|rclone|aws|gsutil")) {
        const char *colon = strchr(last_path(walk, step), ':');
        return colon && colon > last_path(walk, step) + 1 &&
               (sbx_is_one_of(step->name, "scp|rsync") || has_argument(walk, step, "cp|copy|sync"));
    }
    return step->inserted & SBX_FILE_READ &&
           sbx_is_one_of(step->name, "curl|wget|iwr|irm|invoke-*");
}

unsigned sbx_judge_step(const struct sbx_walk *walk, const struct sbx_step *step)
{
    unsigned prints = sbx_is_one_of(step->name, "cat|type|gc|get-content|tar|zip|gzip|base64|dd|"
                                                "head|tail|env|printenv")
                          ? SBX_FILE_READ
                          : 0;
    for (const struct sbx_risk_rule *rule = sbx_risk_rules; rule->programs; rule++) {
        if (!fits(walk, step, rule))
            continue;
        sbx_note_hazard(walk, rule->hazard);
        if (rule->effect)
            judge_paths(walk, step, rule);
        prints |= rule->hazard == SBX_DOWNLOADS ? SBX_DOWNLOADED
                  : rule->hazard == SBX_DECODES ? SBX_DECODED
                                                : 0;
    }
    if (sends_file(walk, step))
        sbx_note_hazard(walk, SBX_SENDS_FILE);
    return prints;
}
