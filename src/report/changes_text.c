#include "report/changes_text.h"

#include <string.h>

#include "base/text.h"
#include "report/terminal.h"
#include "workspace/changes.h"

enum {
    SHORTEST_FOLDED_RUN = 6
};

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static bool is_ignored(const json_t *change)
{
    return sbx_equal(sbx_json_string(change, "held"), SBX_HELD_AS_IGNORED);
}

/* How many changes from `first` on are alike, ignored, and in one folder at the workspace's top. */
static size_t measure_run(const json_t *changes, size_t first)
{
    const json_t *model = json_array_get(changes, first);
    const char *path = sbx_json_text(model, "path");
    size_t next = first;
    for (const json_t *change; (change = json_array_get(changes, next)) && is_ignored(change);
         next++)
        if (strncmp(sbx_json_text(change, "path"), path, strcspn(path, "/") + 1) != 0 ||
            !json_equal(json_object_get(change, "change"), json_object_get(model, "change")) ||
            strcmp(sbx_json_text(change, "sandbox"), sbx_json_text(model, "sandbox")) != 0 ||
            sbx_json_bool(change, "conflict") != sbx_json_bool(model, "conflict"))
            break;
    return next - first;
}

static void add_changes(const json_t *changes, struct sbx_buf *out)
{
    for (size_t i = 0, count = 0; i < json_array_size(changes); i += count) {
        const json_t *change = json_array_get(changes, i);
        const char *path = sbx_json_text(change, "path");
        const char *type = sbx_json_text(change, "type");
        SBX_AUTO_BUF struct sbx_buf remarks = {0};
        count = measure_run(changes, i);
        count = count < SHORTEST_FOLDED_RUN ? 1 : count;
        if (count > 1)
            sbx_buf_printf(&remarks, "%zu files", count);
        else if (sbx_equal(type, "link") || sbx_equal(type, "special"))
            sbx_buf_add_text(&remarks, type);
        if (sbx_json_string(change, "sandbox"))
            sbx_buf_add_item(&remarks, "; ", sbx_json_text(change, "sandbox"));
        if (sbx_json_string(change, "held"))
            sbx_buf_add_item(&remarks, "; ", sbx_json_text(change, "held"));
        if (sbx_json_bool(change, "conflict"))
            sbx_buf_add_item(&remarks, "; ", "the host changed it too");
        sbx_line(out, "  %-8s  %.*s%s%s%s%s", sbx_json_text(change, "change"),
                 (int)(count > 1 ? strcspn(path, "/") : strlen(path)), path,
                 count > 1                   ? "/…"
                 : sbx_equal(type, "folder") ? "/"
                                             : "",
                 remarks.size ? "  (" : "", sbx_buf_text(&remarks), remarks.size ? ")" : "");
    }
}

static void add_commits(const json_t *result, const char *title, struct sbx_buf *out)
{
    size_t index = 0;
    const json_t *commit = NULL;
    json_array_foreach(json_object_get(result, "commits"), index, commit) {
        if (index == 0)
            sbx_line(out, "%s", title);
        sbx_line(out, "  %.8s  %s", sbx_json_text(commit, "commit"), sbx_json_text(commit, "ref"));
    }
}

static void add_contested(const json_t *paths, const char *title, struct sbx_buf *out)
{
    size_t index = 0;
    const json_t *one = NULL;
    json_array_foreach(paths, index, one) {
        const json_t *ids = json_object_get(one, "sandboxes");
        SBX_AUTO_BUF struct sbx_buf who = {0};
        for (size_t i = 0; i < json_array_size(ids); i++)
            sbx_buf_add_item(&who, ", ", json_string_value(json_array_get(ids, i)));
        if (sbx_equal(sbx_json_string(one, "reason"), "host"))
            sbx_buf_add_item(&who, " and ", "the host");
        if (index == 0)
            sbx_line(out, "%s", title);
        sbx_line(out, "  %s  (%s)", sbx_json_text(one, "path"), sbx_buf_text(&who));
    }
}

static const char *path_of(const json_t *result)
{
    return sbx_json_text(json_object_get(result, "workspace"), "path");
}

void sbx_render_workspace_changes(const json_t *result, struct sbx_buf *out)
{
    const json_t *changes = json_object_get(result, "changes");
    size_t count = json_array_size(changes);
    const char *id = sbx_json_text(result, "sandbox");
    if (!changes)
        sbx_line(out, "Sandbox %s writes in place in %s, so its changes to files are not known.",
                 id, path_of(result));
    else if (!count)
        sbx_line(out, "Sandbox %s has no changes to files in %s", id, path_of(result));
    else
        sbx_line(out, "Sandbox %s has %zu change%s in %s:", id, count, plural(count),
                 path_of(result));
    add_changes(changes, out);
    add_commits(result, "Commits, which apply brings back as:", out);
    add_contested(json_object_get(result, "overlaps"), "Changed by several children:", out);
    sbx_note_lines(out, result);
}

static void add_held_back(const json_t *result, struct sbx_buf *out)
{
    const json_t *held = json_object_get(result, "held_back");
    size_t ignored = 0;
    for (size_t i = 0; i < json_array_size(held); i++)
        ignored += is_ignored(json_array_get(held, i));
    if (!json_array_size(held))
        return;
    sbx_line(out, "Held back:");
    add_changes(held, out);
    const char *child = sbx_json_string(json_array_get(held, 0), "sandbox");
    const char *id = child ? "CHILD" : sbx_json_text(result, "sandbox");
    if (ignored)
        sbx_line(out, "For the ignored files: sbx apply --sandbox %s --ignored", id);
    if (ignored < json_array_size(held))
        sbx_line(
            out,
            "For what the host would execute, once you have read it: sbx apply --sandbox %s PATH",
            id);
}

void sbx_render_applied(const json_t *result, struct sbx_buf *out)
{
    const json_t *applied = json_object_get(result, "applied");
    const json_t *dropped = json_object_get(result, "dropped");
    size_t count = json_array_size(applied);
    sbx_note_lines(out, result);
    if (count)
        sbx_line(out, "Applied %zu change%s to %s", count, plural(count), path_of(result));
    else
        sbx_line(out, "No file was applied to %s", path_of(result));
    add_commits(result, "Commits, for git merge or git cherry-pick:", out);
    if (json_array_size(dropped))
        sbx_line(out, "Dropped, being no ordinary file, folder or link:");
    add_changes(dropped, out);
    add_held_back(result, out);
    add_contested(
        json_object_get(result, "conflicts"),
        "Not applied, as several changed them; choose with sbx apply --sandbox ID PATH:", out);
}

void sbx_render_unapplied(const json_t *result, struct sbx_buf *out)
{
    size_t count = json_array_size(json_object_get(result, "changes"));
    bool has_commits = json_array_size(json_object_get(result, "commits"));
    SBX_AUTO_BUF struct sbx_buf what = {0};
    if (count)
        sbx_buf_printf(&what, "%zu changed path%s", count, plural(count));
    if (has_commits)
        sbx_buf_add_item(&what, " and ", "new commits");
    if (what.size)
        sbx_line(out,
                 "Not applied to the host: %s. `sbx changes` and `sbx apply` take --sandbox %s",
                 what.data, sbx_json_text(result, "sandbox"));
}
