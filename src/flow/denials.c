#include "flow/denials.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/program.h"
#include "base/text.h"
#include "policy/roots.h"
#include "workspace/workspace.h"

enum {
    MOST_WORDS = 60
};

/* A line of output that has one of a rule's signs, and the words in it. */
struct clue {
    const struct sbx_failure *failure;
    const json_t *policy;
    const char *workspace;
    const char *line;
    struct sbx_names words;
};

/* NULL if policy is not to blame after all. */
typedef json_t *explainer(const struct clue *clue);

static bool has_preset(const struct clue *clue)
{
    return json_array_size(json_object_get(clue->policy, "presets"));
}

/* The host's path that a word names, if that lies outside the workspace. It need not exist. */
static char *outside_path(const struct clue *clue, const char *word)
{
    SBX_AUTO_FREE char *folder = sbx_copy(clue->workspace);
    for (; folder && sbx_starts_with(word, "../"); word += strlen("../")) {
        SBX_AUTO_FREE char *child = SBX_TAKE(folder);
        folder = sbx_path_parent(child);
    }
    SBX_AUTO_FREE char *path = *word == '/' ? sbx_copy(word) : sbx_path_join(folder, word);
    bool is_own =
        sbx_matches_one_of(path, SBX_LIST("/", "/dev/*", "/proc/*", "/bin/*", "/usr/bin/*"));
    return path && !is_own && !sbx_path_within(path, clue->workspace) ? SBX_TAKE(path) : NULL;
}

static json_t *explain_network(const struct clue *clue)
{
    if (!sbx_equal(sbx_json_string(clue->failure->status, "network"), "off"))
        return NULL;
    return sbx_json_format("The sandbox's network is off. --network on allows it%s.",
                           has_preset(clue) ? ", unless a preset refuses any network" : "");
}

static json_t *explain_read_only(const struct clue *clue)
{
    for (size_t i = clue->words.count; i-- > 0;) {
        SBX_AUTO_FREE char *path = outside_path(clue, clue->words.items[i]);
        if (!path)
            continue;
        SBX_AUTO_FREE char *folder = sbx_path_parent(path);
        if (sbx_lies_in_any(path, json_object_get(clue->policy, "ro")))
            return sbx_json_format("%s is read-only because of --ro. --rw allows writing there.",
                                   path);
        return sbx_json_format("%s is read-only, like all but the workspace, the home folder and "
                               "/tmp. --rw %s allows writing there, with no undo.",
                               path, sbx_equal(folder, "/") ? "PATH" : folder);
    }
    const char *mode = sbx_json_text(json_object_get(clue->failure->status, "workspace"), "mode");
    if (sbx_equal(mode, "read-only"))
        return sbx_json_format("The workspace is read-only. --workspace-mode auto allows writing, "
                               "with undo%s.",
                               has_preset(clue) ? ", unless a preset refuses that" : "");
    if (sbx_equal(mode, "direct"))
        return json_string(
            "With --workspace-mode direct, what the host would later execute, such as "
            "git's and editors' settings, is read-only. --workspace-mode auto allows "
            "writing it, for review.");
    return json_array_size(json_object_get(clue->policy, "ro"))
               ? json_string("What --ro names is read-only. --rw allows writing there.")
               : NULL;
}

static bool names_path(const struct clue *clue, const char *path)
{
    for (size_t i = 0; i < clue->words.count; i++) {
        const char *word = clue->words.items[i];
        SBX_AUTO_FREE char *parts = sbx_format("/%s/", word);
        SBX_AUTO_FREE char *part = sbx_format("/%s/", sbx_path_name(path));
        if (*word == '/' ? sbx_path_within(word, path) : parts && part && strstr(parts, part))
            return true;
    }
    return strstr(clue->line, path);
}

static json_t *explain_hidden(const struct clue *clue)
{
    size_t index = 0;
    const json_t *denied = NULL;
    json_array_foreach(json_object_get(clue->failure->status, "denied"), index, denied) {
        const char *path = sbx_json_text(denied, "path");
        if (!names_path(clue, path))
            continue;
        if (sbx_equal(sbx_json_string(denied, "rule"), "credentials"))
            return sbx_json_format("%s is hidden, because it holds credentials. --ro %s shows it.",
                                   path, path);
        return sbx_json_format("%s is hidden by a deny rule, from --deny%s or the settings. Leave "
                               "that out, or give the sandbox a copy elsewhere with --inject.",
                               path, has_preset(clue) ? ", a preset" : "");
    }
    return NULL;
}

static json_t *explain_missing_tool(const struct clue *clue)
{
    for (size_t i = 0; clue->failure->may_look_at_host && i < clue->words.count; i++) {
        const char *name = clue->words.items[i];
        /* The word before the complaint: others may be the name of the shell. */
        const char *next = clue->words.items[i + 1];
        SBX_AUTO_FREE char *program =
            !strchr(name, '/') &&
                    sbx_matches_one_of(next, SBX_LIST("not", "command", "no", "ENOENT"))
                ? sbx_program_on_path(name)
                : NULL;
        if (!program)
            continue;
        if (sbx_json_bool(clue->policy, "tools_alone"))
            return sbx_json_format(
                "%s is hidden by a preset that shows only its own tools. Add one "
                "that has it, such as --preset full-dev.",
                program);
        if (!sbx_equal(sbx_json_string(clue->policy, "mirror_env"), "full"))
            return sbx_json_format("The host has %s, but --mirror-env %s does not show it. "
                                   "--mirror-env full shows all of PATH.",
                                   program, sbx_json_text(clue->policy, "mirror_env"));
    }
    return NULL;
}

static json_t *explain_missing_file(const struct clue *clue)
{
    for (size_t i = clue->words.count; clue->failure->may_look_at_host && i-- > 0;) {
        SBX_AUTO_FREE char *path = outside_path(clue, clue->words.items[i]);
        SBX_AUTO_FREE char *folder = sbx_path_parent(path);
        if (!folder || sbx_starts_with(path, "/usr/"))
            continue;
        bool writes = sbx_matches_one_of(clue->line, SBX_LIST("*create*", "*touch*"));
        if (writes ? sbx_exists(folder) : sbx_exists(path))
            return sbx_json_format("The host has %s, but the sandbox sees only its workspace and "
                                   "tools. --%s %s shows it.",
                                   writes ? folder : path, writes ? "rw" : "ro",
                                   writes ? folder : path);
    }
    return NULL;
}

static json_t *explain_disk(const struct clue *clue)
{
    long long limit = sbx_json_int(clue->policy, "disk_mib", 0);
    return limit ? sbx_json_format(
                       "The sandbox's disk is limited to %lld MiB. --disk-mib sets that.", limit)
                 : NULL;
}

static json_t *explain_processes(const struct clue *clue)
{
    long long limit = sbx_json_int(clue->policy, "pids", 0);
    return limit ? sbx_json_format("The sandbox is limited to %lld processes and threads. --pids "
                                   "sets that.",
                                   limit)
                 : NULL;
}

static json_t *explain_filter(const struct clue *clue)
{
    (void)clue;
    return json_string("No program in a sandbox may mount, make namespaces or become root, and no "
                       "flag allows it.");
}

static const struct {
    const char *const *signs;
    explainer *explain;
} rules[] = {
    {SBX_LIST("*Network is unreachable*", "*ENETUNREACH*", "*failure in name resolution*",
              "*EAI_AGAIN*", "*not resolve host*", "*n't resolve host*",
              "*Temporary failure resolving*", "*unable to resolve host*", "*UnknownHostException*",
              "*dns error*"),
     explain_network},
    {SBX_LIST("*Read-only file system*", "*EROFS*"), explain_read_only},
    {SBX_LIST("*Permission denied*", "*EACCES*", "*resource busy*"), explain_hidden},
    {SBX_LIST("*not found*", "*No such file*", "*ENOENT*"), explain_missing_tool},
    {SBX_LIST("*No such file*", "*ENOENT*", "*Directory nonexistent*", "*/*: not found*",
              "*can't cd to*", "*Cannot find module*"),
     explain_missing_file},
    {SBX_LIST("*No space left*", "*ENOSPC*"), explain_disk},
    {SBX_LIST("*Cannot fork*", "*Resource temporarily unavailable*", "*EAGAIN*",
              "*start new thread*"),
     explain_processes},
    {SBX_LIST("*unshare*not permitted*", "*namespace*not permitted*", "*no new privileges*",
              "mount:*superuser*", "mount:*permission denied*", "sudo:*"),
     explain_filter},
};

/* In bytes; 0 unless the text starts with one. */
static size_t separator_at(const char *text)
{
    if (sbx_starts_with(text, "‘") || sbx_starts_with(text, "’"))
        return strlen("‘");
    return *text && strchr(" \t\r:,;'\"`()[]<>", *text);
}

static void split_words(const char *line, struct sbx_names *words)
{
    while (*line && words->count < MOST_WORDS) {
        size_t length = 0;
        while (line[length] && !separator_at(line + length))
            length++;
        if (length)
            sbx_names_add(words, sbx_format("%.*s", (int)length, line), NULL);
        line += length + separator_at(line + length);
    }
}

static json_t *apply_rule(struct clue clue, size_t rule, const struct sbx_names *lines)
{
    json_t *note = NULL;
    for (size_t i = 0; !note && i < lines->count; i++) {
        if (!sbx_matches_one_of(clue.line = lines->items[i], rules[rule].signs))
            continue;
        split_words(clue.line, &clue.words);
        note = rules[rule].explain(&clue);
        sbx_names_free(&clue.words);
    }
    return note;
}

void sbx_explain_denials(const struct sbx_failure *failure, json_t *notes)
{
    struct clue clue = {failure, json_object_get(failure->status, "policy"),
                        sbx_json_text(json_object_get(failure->status, "workspace"), "path")};
    if (sbx_json_bool(failure->state, "out_of_memory"))
        json_array_append_new(
            notes,
            sbx_json_format("A process was killed at the sandbox's memory limit of %lld MiB. "
                            "--memory-mib sets that.",
                            (long long)sbx_json_int(json_object_get(failure->status, "resources"),
                                                    "memory_mb", 0)));
    SBX_AUTO_NAMES struct sbx_names lines = {0};
    for (size_t at = 0; at < failure->size;) {
        const char *end = memchr(failure->output + at, '\n', failure->size - at);
        size_t length = end ? (size_t)(end - failure->output) - at : failure->size - at;
        sbx_names_add(&lines, sbx_format("%.*s", (int)length, failure->output + at), NULL);
        at += length + 1;
    }
    for (size_t i = 0; i < SBX_COUNT(rules); i++) {
        bool is_certain = rules[i].explain == explain_processes &&
                          sbx_json_bool(failure->state, "out_of_processes");
        json_array_append_new(notes,
                              is_certain ? explain_processes(&clue) : apply_rule(clue, i, &lines));
    }
    const char *mode = sbx_json_string(json_object_get(failure->status, "workspace"), "mode");
    if (failure->size && sbx_equal(mode, "overlay"))
        json_array_append_new(
            notes, json_string(sbx_explain_overlay_failure(failure->output, failure->size)));
}
