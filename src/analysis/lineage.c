#include "analysis/lineage.h"

#include <string.h>

#include "base/text.h"
#include "wire/activity.h"

enum {
    MOST_PROCESSES = 20000, /* more than an honest record has room for */
    CLOCK_SLACK_MS = 100,   /* events come from several sources, some with a coarse clock */
    COMPARED_BYTES = 40,
};

void sbx_lineage_free(struct sbx_lineage *lineage)
{
    free(lineage->processes);
    json_decref(lineage->unrecorded);
}

bool sbx_is_earlier(const struct sbx_detonation *seen, int64_t at)
{
    return at < seen->began - CLOCK_SLACK_MS;
}

struct sbx_relative *sbx_lineage_find(const struct sbx_lineage *lineage, int64_t pid, int64_t at)
{
    struct sbx_relative *just_after = NULL;
    for (size_t i = lineage->count; i-- > 0;) {
        struct sbx_relative *process = &lineage->processes[i];
        if (process->pid == pid && process->at <= at)
            return process;
        if (process->pid == pid && process->at - CLOCK_SLACK_MS <= at)
            just_after = process;
    }
    return just_after;
}

static const char *image_of(const struct sbx_relative *process)
{
    return sbx_json_text(process->start, "image");
}

static bool is_kind(const json_t *event, const char *kind)
{
    return sbx_equal(sbx_json_string(event, "kind"), kind);
}

static struct sbx_relative *add_process(struct sbx_lineage *lineage, const json_t *start)
{
    struct sbx_relative *process = &lineage->processes[lineage->count++];
    *process = (struct sbx_relative){start,
                                     sbx_json_int(start, "pid", 0),
                                     sbx_event_time(start),
                                     lineage->count,
                                     .command_line = sbx_json_string(start, "command_line"),
                                     .is_cut = sbx_json_bool(start, "cut")};
    return process;
}

/* The guest's job knows its members even where the record was dodged. */
static void add_member(const struct sbx_detonation *seen, struct sbx_lineage *lineage,
                       const json_t *member)
{
    int64_t pid = sbx_json_int(member, "pid", 0);
    const char *image = sbx_json_text(member, "image");
    bool is_root = pid == seen->pid;
    struct sbx_relative *process = NULL;
    for (size_t i = 0; i < lineage->count && !process; i++) {
        struct sbx_relative *each = &lineage->processes[i];
        if (each->pid == pid && !each->is_own && !sbx_is_earlier(seen, each->at))
            process = each;
    }
    lineage->root_was_recorded |= is_root && process;
    if (!process) {
        json_t *start = json_pack("{s:I, s:I, s:s}", "pid", (json_int_t)pid, "at",
                                  (json_int_t)seen->began, "image", image);
        json_array_append_new(lineage->unrecorded, start);
        process = add_process(lineage, start);
    }
    process->is_own = true;
    process->is_running = sbx_json_bool(member, "running");
    process->exit_code = json_object_get(member, "exit_code");
}

static int compare_ages(const void *left, const void *right)
{
    const struct sbx_relative *a = left;
    const struct sbx_relative *b = right;
    if (a->at != b->at)
        return a->at < b->at ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* A parent always comes before its child, so no record can make a circle. */
static void link_to_parent(struct sbx_lineage *lineage, struct sbx_relative *child)
{
    struct sbx_lineage elders = {lineage->processes, (size_t)(child - lineage->processes)};
    struct sbx_relative *parent =
        sbx_lineage_find(&elders, sbx_json_int(child->start, "parent", -1), child->at);
    if (!(child->parent = parent))
        return;
    *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = child;
    parent->last_child = child;
}

static char *folded(const char *path)
{
    char *copy = sbx_copy(path);
    if (copy)
        sbx_to_lower(copy);
    return copy;
}

/* As the keys of an object. */
static json_t *written_files(const json_t *changes)
{
    json_t *files = json_object();
    size_t index = 0;
    const json_t *change = NULL;
    json_array_foreach(changes, index, change) {
        SBX_AUTO_FREE char *path = sbx_equal(sbx_json_string(change, "type"), "file") &&
                                           !sbx_equal(sbx_json_string(change, "change"), "removed")
                                       ? folded(sbx_json_text(change, "path"))
                                       : NULL;
        json_object_set(files, path, json_true());
    }
    return files;
}

/* Windows Installer unpacks a package's actions to such files. */
static bool is_installers_own(const struct sbx_relative *process)
{
    return process->parent &&
           sbx_matches_any_case(image_of(process->parent), SBX_WINDOWS_INSTALLER) &&
           sbx_matches_any_case(image_of(process), "*\\MSI*.tmp");
}

/* Its descendants, and what the system started for it: a service or task that runs its files. */
static void mark_own(const struct sbx_detonation *seen, struct sbx_lineage *lineage)
{
    SBX_AUTO_JSON json_t *files = written_files(seen->changes);
    SBX_AUTO_JSON json_t *filtered = written_files(seen->filtered);
    bool installs = false;
    for (size_t i = 0; i < lineage->count; i++) {
        struct sbx_relative *process = &lineage->processes[i];
        SBX_AUTO_FREE char *image = folded(image_of(process));
        bool is_installer = sbx_matches_any_case(image_of(process), SBX_WINDOWS_INSTALLER);
        if (sbx_is_earlier(seen, process->at))
            continue;
        process->is_dropped = json_object_get(files, image) ||
                              (json_object_get(filtered, image) && !is_installers_own(process));
        process->is_own |= (process->parent && process->parent->is_own) || process->is_dropped ||
                           sbx_equal_any_case(image, seen->path) || (installs && is_installer);
        installs |= process->is_own && is_installer;
    }
}

static void complete_command_line(struct sbx_lineage *lineage, const json_t *event)
{
    int64_t pid = sbx_json_int(event, "pid", 0);
    const char *whole = sbx_json_text(event, "command_line");
    for (size_t i = 0; i < lineage->count; i++) {
        struct sbx_relative *process = &lineage->processes[i];
        if (process->pid == pid && process->is_cut && process->command_line &&
            strncmp(process->command_line, whole, COMPARED_BYTES) == 0) {
            process->command_line = whole;
            process->is_cut = false;
            return;
        }
    }
}

static void add_later_news(const struct sbx_detonation *seen, struct sbx_lineage *lineage)
{
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(seen->events, index, item) {
        struct sbx_relative *exited =
            is_kind(item, "exit")
                ? sbx_lineage_find(lineage, sbx_json_int(item, "pid", 0), sbx_event_time(item))
                : NULL;
        if (exited)
            exited->exit_code = json_object_get(item, "exit_code");
        if (is_kind(item, "command_line"))
            complete_command_line(lineage, item);
    }
    json_array_foreach(seen->running, index, item) {
        struct sbx_relative *process =
            sbx_lineage_find(lineage, json_integer_value(item), INT64_MAX);
        if (process)
            process->is_running = true;
    }
}

int sbx_lineage_trace(const struct sbx_detonation *seen, struct sbx_lineage *lineage,
                      struct sbx_error *err)
{
    const json_t *members = json_object_get(seen->state, "processes");
    size_t member_count = SBX_MIN(json_array_size(members), MOST_PROCESSES);
    size_t most = SBX_MIN(json_array_size(seen->events), MOST_PROCESSES);
    lineage->unrecorded = json_array();
    if (!(lineage->processes = calloc(most + member_count + 1, sizeof *lineage->processes)))
        return sbx_fail_memory(err);
    for (size_t i = 0; i < json_array_size(seen->events) && lineage->count < most; i++)
        if (is_kind(json_array_get(seen->events, i), "process"))
            add_process(lineage, json_array_get(seen->events, i));

    /* A long list of members leaves out the oldest, so the root is named apart. */
    SBX_AUTO_JSON json_t *bare = json_pack("{s:I}", "pid", (json_int_t)seen->pid);
    add_member(seen, lineage, seen->state ? seen->state : bare);
    for (size_t i = 0; i < member_count; i++)
        if (sbx_json_int(json_array_get(members, i), "pid", 0) != seen->pid)
            add_member(seen, lineage, json_array_get(members, i));

    qsort(lineage->processes, lineage->count, sizeof *lineage->processes, compare_ages);
    for (size_t i = 0; i < lineage->count; i++)
        link_to_parent(lineage, &lineage->processes[i]);
    mark_own(seen, lineage);
    add_later_news(seen, lineage);
    return 0;
}
