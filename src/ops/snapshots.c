/* snapshot and diff */
#include "analysis/exclusions.h"
#include "base/clock.h"
#include "flow/snapshot.h"
#include "ops/table.h"
#include "report/folding.h"
#include "report/system_changes.h"
#include "report/terminal.h"

enum {
    MOST_SUMMARY_LINES = 200
};

const struct sbx_param sbx_param_exclude = {"exclude", "PATH",
                                            "Filter out this guest path or key; * and %VAR% work",
                                            .traits = SBX_REPEATED, .audience = SBX_FOR_ALL};
static const struct sbx_param name = {"name", "NAME", "What to call it",
                                      .traits = SBX_POSITIONAL | SBX_REQUIRED,
                                      .audience = SBX_FOR_ALL};
static const struct sbx_param from = {"from", "FROM", "The earlier snapshot",
                                      .traits = SBX_POSITIONAL | SBX_REQUIRED,
                                      .audience = SBX_FOR_ALL};
static const struct sbx_param to = {"to", "TO", "The later one (default: the sandbox as it is now)",
                                    .traits = SBX_POSITIONAL, .audience = SBX_FOR_ALL};

static int check(const json_t *args, struct sbx_error *err)
{
    static const char *const keys[] = {"name", "from", "to"};
    for (size_t i = 0; i < SBX_COUNT(keys); i++)
        if (sbx_json_string(args, keys[i]) &&
            sbx_check_snapshot_name(sbx_json_text(args, keys[i]), err) < 0)
            return -1;
    return sbx_check_exclusions(json_object_get(args, "exclude"), err);
}

static int take(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_SNAPSHOT struct sbx_snapshot snapshot = {0};
    const char *chosen = sbx_json_text(request->args, "name");
    int64_t began = sbx_now();
    sbx_progress(request->context, "take a snapshot");
    if (sbx_take_snapshot(request->session, json_object_get(request->args, "exclude"), &snapshot,
                          err) < 0 ||
        sbx_save_snapshot(request->session, chosen, &snapshot, err) < 0)
        return -1;
    const uint32_t *count_of = snapshot.count_of;
    return sbx_json_give(
        json_pack("{s:s, s:i, s:i, s:i, s:i, s:i, s:I}", "name", chosen, "files",
                  (int)count_of[SBX_ENTRY_FILE], "folders", (int)count_of[SBX_ENTRY_FOLDER], "keys",
                  (int)count_of[SBX_ENTRY_KEY], "values", (int)count_of[SBX_ENTRY_VALUE],
                  "unreadable", (int)snapshot.unreadable, "duration_ms",
                  (json_int_t)(sbx_now() - began)),
        result, err);
}

static void render_snapshot(const json_t *result, struct sbx_buf *out)
{
    sbx_line(out, "Snapshot %s: %d files and %d registry values, in %s",
             sbx_json_text(result, "name"), (int)sbx_json_int(result, "files", 0),
             (int)sbx_json_int(result, "values", 0),
             sbx_duration_text(sbx_json_int(result, "duration_ms", 0)).text);
    if (sbx_json_int(result, "unreadable", 0))
        sbx_line(out, "note: %d folders or keys could not be read",
                 (int)sbx_json_int(result, "unreadable", 0));
}

const struct sbx_op sbx_op_snapshot = {
    .name = "snapshot",
    .group = SBX_GROUP_INSIDE,
    .summary = "Record a sandbox's files and registry, for diff",
    .details =
        "It lasts as long as the sandbox, and replaces an earlier one of that name. It cannot "
        "be restored. What it excludes is filtered from every diff with it.",
    .examples = SBX_LIST("sbx snapshot before", "sbx snapshot before --exclude '%TEMP%'"),
    .params = SBX_PARAMS(&name, &sbx_param_exclude, &sbx_param_sandbox),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .check = check,
    .run = take,
    .render = render_snapshot,
    .tools = SBX_TOOLS({"snapshot", SBX_TOOLSET_APPS, SBX_MAY_TAKE_LONG}),
    .fields = SBX_FIELDS({"name", "string"}, {"files", "integer"}, {"values", "integer"}),
};

struct listing {
    const struct sbx_context *context;
    json_t *result;
    struct sbx_folding folding;
};

static void listing_free(struct listing *listing)
{
    json_decref(listing->result);
    sbx_folding_free(&listing->folding);
}

static void list_change(void *user, json_t *change)
{
    struct listing *listing = user;
    sbx_folding_add(&listing->folding, change);
    if (listing->context->on_item)
        listing->context->on_item(listing->context->user, "changes", change);
    else
        sbx_json_append(listing->result, "changes", json_incref(change));
}

static int diff(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    struct sbx_session *session = request->session;
    const char *earlier = sbx_json_text(request->args, "from");
    const char *later = sbx_json_string(request->args, "to");
    SBX_AUTO_SNAPSHOT struct sbx_snapshot before = {0};
    SBX_AUTO_SNAPSHOT struct sbx_snapshot after = {0};
    SBX_AUTO_JSON json_t *found = NULL;
    SBX_AUTO(listing_free)
    struct listing listing = {request->context,
                              json_pack("{s:s, s:s?}", "from", earlier, "to", later),
                              {MOST_SUMMARY_LINES}};
    sbx_progress(request->context, "compare");
    if (sbx_load_snapshot(session, earlier, &before, err) < 0 ||
        (later ? sbx_load_snapshot(session, later, &after, err)
               : sbx_take_snapshot(session, NULL, &after, err)) < 0 ||
        sbx_diff_into(&(struct sbx_change_sink){list_change, &listing}, session, &before, &after,
                      json_object_get(request->args, "exclude"), &found, err) < 0)
        return -1;
    json_t *summary = sbx_folding_finish(&listing.folding);
    sbx_json_set_int(listing.result, "count", (int64_t)listing.folding.changes);
    sbx_json_set_int(listing.result, "summary_omits",
                     (int64_t)(listing.folding.lines - json_array_size(summary)));
    json_object_set_new(listing.result, "summary", summary);
    json_object_update_missing(listing.result, found);
    return sbx_json_give(SBX_TAKE(listing.result), result, err);
}

const struct sbx_op sbx_op_diff = {
    .name = "diff",
    .group = SBX_GROUP_INSIDE,
    .summary = "List what changed between two snapshots",
    .details =
        "Covers files, both registry views, services, scheduled tasks, autoruns, environment "
        "values and installed programs. What the system changes by itself is filtered and "
        "counted. A new folder or key is one line; --json lists everything.",
    .examples = SBX_LIST("sbx diff before after", "sbx diff before --exclude '*.log' --json"),
    .params = SBX_PARAMS(&from, &to, &sbx_param_exclude, &sbx_param_sandbox),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .check = check,
    .run = diff,
    .render = sbx_render_diff,
    .tools = SBX_TOOLS({"diff", SBX_TOOLSET_APPS, SBX_READ_ONLY | SBX_MAY_TAKE_LONG}),
    .fields = SBX_FIELDS({"changes", "array"}, {"noise", "array"}),
};
