/* A stored workspace: opening it, and keeping its ledgers up to date. */
#include "workspace/store.h"

#include <errno.h>

#include "base/path.h"
#include "base/text.h"
#include "policy/policy.h"
#include "workspace/descent.h"
#include "workspace/lineage.h"

char *sbx_store_folder(const char *run)
{
    return sbx_path_join(run, SBX_WORKSPACE_FOLDER);
}

static int load_part(struct sbx_workspace_store *store, const char *name, const char *host,
                     const char *mode, struct sbx_part *part, struct sbx_error *err)
{
    *part = (struct sbx_part){host, .is_copy = sbx_equal(mode, "copy"),
                              .left_out = json_object_get(store->record, "left_out"), .name = name};
    if (!part->is_copy && !sbx_equal(mode, "overlay"))
        return 0;
    return (part->own = sbx_path_join(store->folder, name)) ? 0 : sbx_fail_memory(err);
}

int sbx_store_load(const char *folder, json_t *record, struct sbx_workspace **out,
                   struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *owned = record;
    SBX_AUTO_WORKSPACE struct sbx_workspace *self = calloc(1, sizeof *self);
    if (!record || !self || !(self->store = calloc(1, sizeof *self->store)))
        return sbx_fail_memory(err);
    struct sbx_workspace_store *store = self->store;
    store->record = SBX_TAKE(owned);
    store->folder = sbx_copy(folder);
    self->path = sbx_json_text(record, "path");
    self->mode = sbx_json_text(record, "mode");
    self->reason = sbx_json_string(record, "reason");
    const char *source = sbx_json_string(record, "source");
    self->is_empty_one = !source;
    const char *git = sbx_json_string(json_object_get(record, "repository"), "common");
    if (load_part(store, "files", source, self->mode, &store->files, err) < 0 ||
        load_part(store, "git", git, sbx_json_string(record, "git_mode"), &store->git, err) < 0)
        return -1;
    store->files.deny_names = json_object_get(record, "deny_names");
    *out = SBX_TAKE(self);
    return 0;
}

int sbx_workspace_open(const char *run, struct sbx_workspace **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *given = sbx_store_folder(run);
    SBX_AUTO_FREE char *file = sbx_path_join(given, SBX_RECORD_FILE);
    SBX_AUTO_FREE char *folder = NULL;
    SBX_AUTO_JSON json_t *record = NULL;
    if (!sbx_exists(file)) {
        sbx_fail(err, SBX_NOT_FOUND, "sandbox %s has no workspace", sbx_path_name(run));
        return sbx_hint(err, "`sbx job` and `sbx create` make sandboxes that have one");
    }
    if (sbx_path_resolve(given, &folder, err) < 0 || sbx_json_read_file(file, &record, err) < 0)
        return -1;
    if (sbx_json_int(record, "schema", 0) != SBX_WORKSPACE_SCHEMA) {
        sbx_fail(err, SBX_UNSUPPORTED, "%s is not of version %d", file, SBX_WORKSPACE_SCHEMA);
        return sbx_hint(err, "use the sbx that wrote it");
    }
    return sbx_store_load(folder, SBX_TAKE(record), out, err);
}

void sbx_workspace_close(struct sbx_workspace **workspace)
{
    SBX_AUTO_FREE struct sbx_workspace *self = SBX_TAKE(*workspace);
    SBX_AUTO_FREE struct sbx_workspace_store *store = self ? self->store : NULL;
    if (!store)
        return;
    for (struct sbx_mount *mount = self->mounts; self->mount_count--; mount++) {
        free(mount->at);
        free(mount->source);
        free(mount->upper);
        free(mount->work);
        sbx_names_free(&mount->layers);
    }
    free(self->mounts);
    sbx_ledger_free(&store->files.ledger);
    sbx_ledger_free(&store->git.ledger);
    free(store->files.own);
    free(store->git.own);
    free(store->folder);
    json_decref(store->head);
    json_decref(store->record);
}

int sbx_visit_begin(struct sbx_part *part, struct sbx_visit *visit, struct sbx_error *err)
{
    SBX_AUTO_FREE char *ledger = sbx_format("%s.ledger", part->own);
    visit->part = part;
    visit->ledger = &part->ledger;
    visit->err = err;
    if (sbx_ledger_begin(visit->ledger, ledger, err) < 0)
        return -1;
    if (sbx_part_open(part, &visit->own, err) < 0)
        return -1;
    /* With the host's folder gone, the sandbox's changes are still worth having. */
    if (part->host && sbx_folder_open(part->host, false, &visit->host) < 0 && errno != ENOENT)
        return sbx_fail_os(err, "open %s", part->host);
    return 0;
}

void sbx_visit_end(struct sbx_visit *visit)
{
    sbx_descent_free(&visit->descent);
    sbx_folder_close(&visit->host);
    sbx_folder_close(&visit->own);
    sbx_ledger_end(&visit->ledger);
}

bool sbx_is_left_out(const struct sbx_part *part, const char *path)
{
    for (size_t i = 0; i < json_array_size(part->left_out); i++) {
        const char *left_out = json_string_value(json_array_get(part->left_out, i));
        if (sbx_equal(path,
                      sbx_relative_to(left_out, part->host ? part->host : SBX_EMPTY_WORKSPACE)))
            return true;
    }
    return false;
}

bool sbx_is_denied_by_name(const json_t *deny_names, const struct sbx_folder *folder,
                           const char *name)
{
    if (!sbx_policy_denies_name(deny_names, name))
        return false;
    /* The presets mean files of variables, but Python's environments go by that name too. */
    struct sbx_stamp mark = {0};
    if (sbx_equal(name, ".env"))
        sbx_stamp_at(folder, ".env/pyvenv.cfg", &mark);
    return !mark.mode;
}

int sbx_fail_at(const struct sbx_visit *visit, const char *action, const char *path)
{
    const char *host = visit->part->host;
    return sbx_fail_os(visit->err, "%s %s/%s", action, host ? host : SBX_EMPTY_WORKSPACE, path);
}

enum moment {
    BEFORE_LONE_COMMAND,
    BEFORE_FURTHER_COMMAND, /* something is running already */
    AFTER_COMMAND,
    AT_END
};

/* With nothing running, a file that is still the host's can no longer be overwritten from memory.
 */
static void clear_doubts(struct sbx_visit *visit)
{
    for (size_t i = 0; i < visit->ledger->count; i++) {
        struct sbx_sighting seen = visit->ledger->items[i];
        struct sbx_stamp own;
        if (seen.flags == (SBX_AGREED | SBX_STALE) &&
            sbx_stamp_at(&visit->own, seen.path, &own) == 0 && sbx_same_stamp(&own, &seen.own)) {
            seen.flags = SBX_AGREED;
            sbx_ledger_put(visit->ledger, seen);
        }
    }
}

static int keep_copy_up(struct sbx_part *part, enum moment moment, struct sbx_error *err)
{
    SBX_AUTO_VISIT struct sbx_visit visit = SBX_NO_VISIT;
    if (!part->is_copy || !part->host)
        return 0;
    if (sbx_visit_begin(part, &visit, err) < 0)
        return -1;
    visit.is_busy = moment == BEFORE_FURTHER_COMMAND;
    if (moment == BEFORE_LONE_COMMAND)
        clear_doubts(&visit);
    int status = moment == AT_END          ? sbx_copy_drop_unchanged(&visit)
                 : moment == AFTER_COMMAND ? sbx_copy_note(&visit)
                                           : sbx_copy_update(&visit);
    /* Also after a failure, or what was copied would pass for the sandbox's work. */
    return sbx_ledger_save(visit.ledger, status < 0 ? NULL : err) < 0 ? -1 : status;
}

/* Only that of the files: nothing is applied from a repository's upper folder. */
static int keep_overlay_up(struct sbx_workspace_store *store, enum moment moment,
                           struct sbx_error *err)
{
    uint64_t now = sbx_stamp_clock();
    SBX_AUTO_VISIT struct sbx_visit visit = SBX_NO_VISIT;
    if (!store->files.own || store->files.is_copy)
        return 0;
    if (sbx_visit_begin(&store->files, &visit, err) < 0 ||
        sbx_overlay_note(&visit, (uint64_t)sbx_json_int(store->record, "since", 0)) < 0)
        return -1;
    visit.is_busy = moment == BEFORE_FURTHER_COMMAND;
    if (moment == BEFORE_LONE_COMMAND) {
        clear_doubts(&visit);
        sbx_ledger_put(visit.ledger, (struct sbx_sighting){"", .since = now});
    }
    if (moment < AFTER_COMMAND)
        sbx_overlay_uncover(&visit);
    return sbx_ledger_save(visit.ledger, err);
}

static int keep_up(struct sbx_workspace_store *store, enum moment moment, struct sbx_error *err)
{
    SBX_LOCKED(&store->mutex);
    if ((moment < AFTER_COMMAND && sbx_checkout_pin(store, err) < 0) ||
        (moment == AFTER_COMMAND && sbx_checkout_note(store, err) < 0) ||
        keep_overlay_up(store, moment, err) < 0 || keep_copy_up(&store->files, moment, err) < 0)
        return -1;
    return keep_copy_up(&store->git, moment, err);
}

int sbx_workspace_begin(struct sbx_workspace *workspace, bool *must_remount, struct sbx_error *err)
{
    int count = sbx_checkout_mask(workspace->store, err);
    *must_remount = count > 0;
    return count <= 0 ? count : sbx_checkout_pin(workspace->store, err);
}

int sbx_workspace_refresh(struct sbx_workspace *workspace, bool is_idle, struct sbx_error *err)
{
    return keep_up(workspace->store, is_idle ? BEFORE_LONE_COMMAND : BEFORE_FURTHER_COMMAND, err);
}

int sbx_workspace_note(struct sbx_workspace *workspace, struct sbx_error *err)
{
    return keep_up(workspace->store, AFTER_COMMAND, err);
}

int sbx_workspace_finish(struct sbx_workspace *workspace, struct sbx_error *err)
{
    return keep_up(workspace->store, AT_END, err);
}
