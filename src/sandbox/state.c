#include "sandbox/state.h"

#include <string.h>

#include "backend/backend.h"
#include "base/clock.h"
#include "base/debug.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "sandbox/audit.h"
#include "sandbox/placement.h"
#include "sandbox/remains.h"

enum {
    REGISTRY_TIMEOUT_MS = 30000
};

char *sbx_new_sandbox_id(void)
{
    struct sbx_time_text now = sbx_timestamp_text(sbx_wall_clock());
    const char *t = now.text;
    return sbx_format("%.4s%.2s%.2s-%.2s%.2s%.2s-%.3s%05x", t, t + 5, t + 8, t + 11, t + 14, t + 17,
                      t + 20, (unsigned)(sbx_random() & 0xFFFFF));
}

bool sbx_is_sandbox_id(const char *text)
{
    return sbx_matches_any_case(text, "########-######-*") &&
           !text[strspn(text, "0123456789abcdef-")];
}

static char *folder_in(const char *home, const char *group, const char *id)
{
    SBX_AUTO_FREE char *parent = sbx_path_join(home, group);
    return sbx_path_join(parent, id);
}

char *sbx_run_folder(const char *home, const char *id)
{
    return folder_in(home, "runs", id);
}

char *sbx_live_folder(const char *home, const char *id)
{
    return folder_in(home, "live", id);
}

static int list_ids(const char *home, const char *group, struct sbx_names *ids,
                    struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_path_join(home, group);
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_exists(folder) && sbx_list_folder(folder, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++)
        if (sbx_is_sandbox_id(names.items[i]) &&
            sbx_names_add(ids, SBX_TAKE(names.items[i]), err) < 0)
            return -1;
    return 0;
}

int sbx_state_list_runs(const char *home, struct sbx_names *ids, struct sbx_error *err)
{
    return list_ids(home, "runs", ids, err);
}

static char *record_path(const char *home, const char *id)
{
    SBX_AUTO_FREE char *folder = sbx_run_folder(home, id);
    return sbx_path_join(folder, "sandbox.json");
}

static int write_record(const char *home, const json_t *record, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = record_path(home, sbx_json_text(record, "sandbox"));
    return sbx_json_write_file(path, record, err);
}

json_t *sbx_state_read_record(const char *home, const char *id)
{
    SBX_AUTO_FREE char *path = record_path(home, id);
    SBX_AUTO_JSON json_t *record = NULL;
    if (sbx_json_read_file(path, &record, NULL) == 0 &&
        sbx_equal(sbx_json_string(record, "sandbox"), id))
        return SBX_TAKE(record);
    return json_pack("{s:s}", "sandbox", id);
}

/* Held briefly, so that nobody sees a live folder between its creation and its lock. */
static int lock_registry(const char *home, struct sbx_file_lock **lock, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(home, "registry.lock");
    return sbx_file_lock(path, SBX_LOCK_EXCLUSIVE, sbx_deadline_in(REGISTRY_TIMEOUT_MS), lock, err);
}

static int try_lock_sandbox(const char *home, const char *id, struct sbx_file_lock **lock,
                            struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_live_folder(home, id);
    SBX_AUTO_FREE char *path = sbx_path_join(folder, "lock");
    return sbx_file_try_lock(path, SBX_LOCK_EXCLUSIVE, lock, err);
}

static int check_neighbour(const json_t *record, const json_t *neighbour, struct sbx_error *err)
{
    const char *name = sbx_json_string(record, "name");
    if (!sbx_equal(sbx_json_string(neighbour, "name"), name))
        return sbx_check_affinity(record, neighbour, err);
    sbx_fail(err, SBX_CONFLICT, "sandbox %s is already named %s",
             sbx_json_text(neighbour, "sandbox"), name);
    return sbx_hint(err, "pick another name, or run `sbx stop --sandbox %s`", name);
}

/* No other live sandbox may have its name, or one of its anti-affinity keys. */
static int check_neighbours(const char *home, const json_t *record, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names ids = {0};
    if ((sbx_json_string(record, "name") || json_object_get(record, "anti_affinity_keys")) &&
        list_ids(home, "live", &ids, err) < 0)
        return -1;
    for (size_t i = 0; i < ids.count; i++) {
        SBX_AUTO_JSON json_t *neighbour = sbx_state_read_record(home, ids.items[i]);
        SBX_AUTO_FILE_LOCK struct sbx_file_lock *dead = NULL;
        if (!sbx_equal(ids.items[i], sbx_json_string(record, "sandbox")) &&
            check_neighbour(record, neighbour, err) < 0 &&
            try_lock_sandbox(home, ids.items[i], &dead, NULL) < 0)
            return -1;
    }
    return 0;
}

int sbx_state_register(const char *home, const json_t *record, struct sbx_file_lock **lock,
                       struct sbx_error *err)
{
    const char *id = sbx_json_text(record, "sandbox");
    SBX_AUTO_FREE char *live = sbx_live_folder(home, id);
    SBX_AUTO_FREE char *run = sbx_run_folder(home, id);
    SBX_AUTO_FREE char *out = sbx_path_join(run, "out");
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *registry = NULL;
    if (sbx_make_folders(home, err) < 0 || lock_registry(home, &registry, err) < 0) {
        sbx_fail(err, SBX_INTERNAL, "cannot keep state in %s: %s", home, err->message);
        return sbx_hint(err, "set SBX_HOME to a folder that you can write in");
    }
    if (check_neighbours(home, record, err) < 0 || sbx_make_folders(live, err) < 0 ||
        try_lock_sandbox(home, id, lock, err) < 0 || sbx_make_folders(out, err) < 0)
        return -1;
    return write_record(home, record, err);
}

int sbx_state_rename(const char *home, const json_t *record, struct sbx_error *err)
{
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *registry = NULL;
    if (lock_registry(home, &registry, err) < 0 || check_neighbours(home, record, err) < 0)
        return -1;
    return write_record(home, record, err);
}

int sbx_state_unregister(const char *home, const char *id, struct sbx_file_lock **lock,
                         struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_live_folder(home, id);
    SBX_AUTO_NAMES struct sbx_names names = {0};
    int status = sbx_list_folder(folder, &names, err);
    for (size_t i = 0; status == 0 && i < names.count; i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(folder, names.items[i]);
        if (!sbx_equal(names.items[i], "lock"))
            status = sbx_remove_tree(path, err);
    }
    /* The lock goes last and unseen, or someone would take the sandbox for abandoned. */
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *registry = NULL;
    if (status == 0)
        status = lock_registry(home, &registry, err);
    sbx_file_unlock(lock);
    SBX_AUTO_FREE char *last = sbx_path_join(folder, "lock");
    return status < 0 || sbx_remove_tree(last, err) < 0 ? -1 : sbx_remove_tree(folder, err);
}

static int clear_abandoned(const char *home, const json_t *record, struct sbx_file_lock **lock,
                           struct sbx_error *err)
{
    const char *id = sbx_json_text(record, "sandbox");
    SBX_AUTO_FREE char *live = sbx_live_folder(home, id);
    SBX_AUTO_FREE char *run = sbx_run_folder(home, id);
    const struct sbx_backend *backend = NULL;
    if (live && sbx_backend_find(sbx_json_text(record, "backend"), &backend, NULL) == 0)
        backend->destroy(live, NULL);
    sbx_clear_remains(run);

    struct sbx_audit audit = {0};
    if (sbx_json_bool(record, "spare"))
        sbx_remove_tree(run, NULL);
    else if (sbx_audit_open(&audit, run, NULL) == 0)
        sbx_audit_end(&audit, "its supervisor died");
    return sbx_state_unregister(home, id, lock, err);
}

int sbx_state_list_live(const char *home, json_t **records, json_t *cleared, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names ids = {0};
    SBX_AUTO_JSON json_t *live = json_array();
    if (list_ids(home, "live", &ids, err) < 0)
        return -1;
    for (size_t i = 0; i < ids.count; i++) {
        SBX_AUTO_FILE_LOCK struct sbx_file_lock *registry = NULL;
        SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
        struct sbx_error why;
        if (lock_registry(home, &registry, err) < 0)
            return -1;
        bool abandoned = try_lock_sandbox(home, ids.items[i], &lock, &why) == 0;
        sbx_file_unlock(&registry);
        if (!abandoned && !records)
            continue;

        SBX_AUTO_JSON json_t *record = sbx_state_read_record(home, ids.items[i]);
        if (!abandoned && why.code == SBX_CONFLICT)
            json_array_append(live, record);
        else if (abandoned && clear_abandoned(home, record, &lock, &why) < 0)
            sbx_debug(SBX_DEBUG_INFO, "%s", why.message);
        else if (abandoned && cleared)
            json_array_append_new(cleared, json_string(ids.items[i]));
    }
    return records ? sbx_json_give(SBX_TAKE(live), records, err) : 0;
}

void sbx_state_clear_abandoned(const char *home)
{
    sbx_state_list_live(home, NULL, NULL, NULL);
}

bool sbx_state_is_live(const char *home, const char *id)
{
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *registry = NULL;
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
    SBX_AUTO_FREE char *folder = sbx_live_folder(home, id);
    return sbx_exists(folder) &&
           (lock_registry(home, &registry, NULL) < 0 ||
            try_lock_sandbox(home, id, &lock, NULL) < 0) &&
           sbx_exists(folder);
}

static void describe_choice(struct sbx_buf *list, const json_t *record)
{
    sbx_buf_add_item(list, ", ", sbx_json_text(record, "sandbox"));
    if (sbx_json_string(record, "name"))
        sbx_buf_printf(list, " (%s)", sbx_json_text(record, "name"));
}

int sbx_state_select_record(const char *home, const char *selector, json_t **out,
                            struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *records = NULL;
    if (sbx_state_list_live(home, &records, NULL, err) < 0)
        return -1;
    SBX_AUTO_BUF struct sbx_buf choices = {0};
    json_t *chosen = NULL;
    size_t matches = 0;
    size_t index = 0;
    json_t *record = NULL;
    json_array_foreach(records, index, record) {
        if (sbx_json_bool(record, "spare") || (!selector && sbx_json_bool(record, "queued")))
            continue;
        describe_choice(&choices, record);
        if (!selector || sbx_equal(selector, sbx_json_string(record, "sandbox")) ||
            sbx_equal(selector, sbx_json_string(record, "name"))) {
            chosen = record;
            matches++;
        }
    }
    if (matches == 1)
        return sbx_json_give(json_incref(chosen), out, err);
    if (matches > 1) {
        sbx_fail(err, SBX_INVALID_REQUEST, "%zu sandboxes are running: %s", matches,
                 sbx_buf_text(&choices));
        return sbx_hint(err, "pick one with --sandbox or SBX_SANDBOX");
    }
    if (selector)
        sbx_fail(err, SBX_NOT_FOUND, "no running sandbox is called %s", selector);
    else
        sbx_fail(err, SBX_NOT_FOUND, "no sandbox is running");
    return choices.size ? sbx_hint(err, "running: %s", choices.data)
                        : sbx_hint(err, "start one with `sbx start`");
}

int sbx_state_select(const char *home, const char *selector, char **id, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *record = NULL;
    if (sbx_state_select_record(home, selector, &record, err) < 0)
        return -1;
    return (*id = sbx_copy(sbx_json_text(record, "sandbox"))) ? 0 : sbx_fail_memory(err);
}
