#include "flow/swarm.h"

#include "base/text.h"
#include "sandbox/family.h"
#include "sandbox/state.h"

static const char *home_of(const struct sbx_context *context)
{
    return sbx_config_text(context->config, SBX_SET_HOME);
}

/* Adds the child to the list that `authors` has for each path. */
static int add_own_changes(const struct sbx_context *context, const char *id, json_t *authors,
                           struct sbx_error *err)
{
    SBX_AUTO_FREE char *run = sbx_run_folder(home_of(context), id);
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    SBX_AUTO_JSON json_t *review = json_object();
    if (sbx_workspace_open(run, &workspace, err) < 0)
        return err->code == SBX_NOT_FOUND ? 0 : -1; /* it never booted */
    if (sbx_workspace_review(workspace, false, true, context->cancel, review, err) < 0)
        return sbx_fail_within(err, "sandbox %s", id);
    size_t index = 0;
    const json_t *change = NULL;
    json_array_foreach(json_object_get(review, "changes"), index, change)
        if (!sbx_json_bool(change, "inherited") &&
            !sbx_equal(sbx_json_string(change, "held"), SBX_HELD_AS_IGNORED))
            sbx_json_append(authors, sbx_json_text(change, "path"), json_string(id));
    return 0;
}

/* Gives {path: [id…]}. */
static int find_overlaps(const struct sbx_context *context, const struct sbx_names *children,
                         json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *authors = json_object();
    for (size_t i = 0; children->count > 1 && i < children->count; i++)
        if (add_own_changes(context, children->items[i], authors, err) < 0)
            return -1;
    const char *path = NULL;
    const json_t *ids = NULL;
    void *next = NULL;
    json_object_foreach_safe(authors, next, path, ids) if (json_array_size(ids) < 2)
        json_object_del(authors, path);
    return sbx_json_give(SBX_TAKE(authors), out, err);
}

/* While a parent lives, a child that has been deleted is out of the race. */
static int list_rivals(const char *home, const char *parent, const char *asker,
                       struct sbx_names *rivals, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names all = {0};
    if (sbx_list_children(home, parent, &all, err) < 0)
        return -1;
    bool has_ended = all.count && !sbx_state_is_live(home, parent);
    for (size_t i = 0; i < all.count; i++)
        if ((has_ended || sbx_equal(all.items[i], asker) ||
             sbx_state_is_live(home, all.items[i])) &&
            sbx_names_add(rivals, SBX_TAKE(all.items[i]), err) < 0)
            return -1;
    return 0;
}

static int add_overlaps_below(const struct sbx_context *context, const char *parent,
                              const char *asker, json_t *result, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names children = {0};
    SBX_AUTO_JSON json_t *overlaps = NULL;
    if (list_rivals(home_of(context), parent, asker, &children, err) < 0 ||
        find_overlaps(context, &children, &overlaps, err) < 0)
        return -1;
    if (children.count && !json_object_get(result, "overlaps"))
        json_object_set_new(result, "overlaps", json_array());
    const char *path = NULL;
    json_t *ids = NULL;
    json_object_foreach(overlaps, path, ids)
        if (!asker || sbx_json_holds_text(ids, asker))
            sbx_json_append(result, "overlaps",
                            json_pack("{s:s, s:O}", "path", path, "sandboxes", ids));
    return 0;
}

int sbx_add_overlaps(const struct sbx_context *context, const char *id, json_t *result,
                     struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *record = sbx_state_read_record(home_of(context), id);
    const char *parent = sbx_json_string(record, "parent");
    return parent && add_overlaps_below(context, parent, id, result, err) < 0
               ? -1
               : add_overlaps_below(context, id, NULL, result, err);
}

/* A name can have had several bearers; the latest is meant. */
static int find_chosen(const char *home, const struct sbx_names *all, const json_t *chosen,
                       json_t *ids, struct sbx_error *err)
{
    for (size_t n = 0; n < json_array_size(chosen); n++) {
        const char *selector = json_string_value(json_array_get(chosen, n));
        const char *found = NULL;
        for (size_t i = 0; i < all->count; i++) {
            SBX_AUTO_JSON json_t *record = sbx_state_read_record(home, all->items[i]);
            if (sbx_equal(selector, all->items[i]) ||
                sbx_equal(selector, sbx_json_string(record, "name")))
                found = all->items[i];
        }
        if (!found) {
            sbx_fail(err, SBX_NOT_FOUND, "the sandbox has no child called %s", selector);
            return sbx_hint(err, "--sandbox names the parent; `sbx runs` lists the sandboxes");
        }
        json_array_append_new(ids, json_string(found));
    }
    return 0;
}

static int choose_children(const char *home, const char *parent, const json_t *chosen,
                           struct sbx_names *children, json_t *result, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names all = {0};
    SBX_AUTO_JSON json_t *ids = json_array();
    SBX_AUTO_BUF struct sbx_buf ended = {0};
    if (sbx_list_children(home, parent, &all, err) < 0 ||
        find_chosen(home, &all, chosen, ids, err) < 0)
        return -1;
    for (size_t i = 0; i < all.count; i++) {
        if (!(chosen ? sbx_json_holds_text(ids, all.items[i])
                     : sbx_state_is_live(home, all.items[i])))
            sbx_buf_add_item(&ended, ", ", all.items[i]);
        else if (sbx_names_add(children, SBX_TAKE(all.items[i]), err) < 0)
            return -1;
    }
    if (!children->count) {
        sbx_fail(err, SBX_NOT_FOUND, "sandbox %s has no running children", parent);
        return ended.size ? sbx_hint(err, "--child takes those that have ended: %s", ended.data)
                          : sbx_hint(err, "--sandbox names the parent");
    }
    if (!chosen && ended.size)
        sbx_json_append(result, "notes",
                        sbx_json_format("Left out, having ended: %s; --child takes them.",
                                        sbx_buf_text(&ended)));
    return 0;
}

/* `conflicts` is by path. */
static void add_conflict(json_t *conflicts, const json_t *change, const json_t *overlaps)
{
    const char *path = sbx_json_text(change, "path");
    json_t *rivals = json_object_get(overlaps, path);
    if (!json_object_get(conflicts, path))
        json_object_set_new(conflicts, path,
                            json_pack("{s:s, s:s, s:O*}", "path", path, "reason",
                                      rivals ? "overlap" : "host", "sandboxes", rivals));
    if (!rivals)
        sbx_json_append(json_object_get(conflicts, path), "sandboxes",
                        json_incref(json_object_get(change, "sandbox")));
}

static void gather(const char *id, const json_t *done, const json_t *overlaps, json_t *conflicts,
                   json_t *result)
{
    static const char *const lists[] = {"applied", "held_back", "dropped", "commits"};
    for (size_t i = 0; i < SBX_COUNT(lists); i++) {
        size_t index = 0;
        json_t *item = NULL;
        json_array_foreach(json_object_get(done, lists[i]), index, item) {
            const char *held = sbx_json_string(item, "held");
            sbx_json_set_text(item, "sandbox", id);
            if (sbx_equal(held, SBX_HELD_AS_OVERLAP) || sbx_equal(held, SBX_HELD_AS_CONFLICT))
                add_conflict(conflicts, item, overlaps);
            else
                sbx_json_append(result, lists[i], json_incref(item));
        }
    }
    json_array_extend(json_object_get(result, "notes"), json_object_get(done, "notes"));
}

/* Each round says anew what is left. */
static int apply_each(const struct sbx_context *context, const struct sbx_names *children,
                      struct sbx_apply_request request, json_t *result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *conflicts = json_object();
    json_object_update_new(result,
                           json_pack("{s:[], s:[], s:[]}", "held_back", "dropped", "conflicts"));
    for (size_t i = 0; i < children->count; i++) {
        const char *id = children->items[i];
        SBX_AUTO_FREE char *run = sbx_run_folder(home_of(context), id);
        SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
        SBX_AUTO_JSON json_t *done = json_object();
        if (sbx_workspace_open(run, &workspace, err) < 0 ||
            sbx_apply(context, run, workspace, request, done, err) < 0)
            return sbx_fail_within(err, "sandbox %s, with %zu changes of the others applied", id,
                                   json_array_size(json_object_get(result, "applied")));
        gather(id, done, request.contested, conflicts, result);
    }
    const char *path = NULL;
    json_t *conflict = NULL;
    json_object_foreach(conflicts, path, conflict)
        sbx_json_append(result, "conflicts", json_incref(conflict));
    return 0;
}

static bool has_applied_inherited(const json_t *result)
{
    size_t index = 0;
    const json_t *change = NULL;
    json_array_foreach(json_object_get(result, "applied"), index, change)
        if (sbx_json_bool(change, "inherited"))
            return true;
    return false;
}

int sbx_apply_children(const struct sbx_context *context, const char *parent, const json_t *chosen,
                       struct sbx_apply_request request, json_t *result, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names children = {0};
    SBX_AUTO_JSON json_t *overlaps = NULL;
    json_object_update_new(result, json_pack("{s:[], s:[], s:[]}", "applied", "commits", "notes"));
    if (choose_children(home_of(context), parent, chosen, &children, result, err) < 0 ||
        find_overlaps(context, &children, &overlaps, err) < 0)
        return -1;
    request.contested = overlaps;
    if (apply_each(context, &children, request, result, err) < 0)
        return -1;
    /* To remove a file that the parent made is a change only once a sibling has applied it. */
    return children.count > 1 && has_applied_inherited(result)
               ? apply_each(context, &children, request, result, err)
               : 0;
}
