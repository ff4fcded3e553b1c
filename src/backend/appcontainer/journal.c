#include "backend/appcontainer/journal.h"

#include <string.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "base/winpath.h"

enum {
    JOURNAL_SCHEMA = 1,
    LOCK_PATIENCE_MS = 15 * 60 * 1000, /* a grant rewrites every file below its folder */
    CANCEL_CHECK_MS = 200,
    CAPABILITY_NUMBERS = 8,
    MOST_AT_ONCE = 1000,
};

static const char *const access_names[] = {"pass", "read", "write"};

static char *file_in(const struct sbx_grants *journal, const char *name, const char *extension)
{
    SBX_AUTO_FREE char *file = sbx_format("%s.%s", name, extension);
    return sbx_path_join(journal->folder, file);
}

static json_t *part_of(const struct sbx_grants *journal, const char *part)
{
    return json_object_get(journal->contents, part);
}

static int save(const struct sbx_grants *journal, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = file_in(journal, "journal", "json");
    return sbx_json_write_file(path, journal->contents, err);
}

static int load(struct sbx_grants *journal, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = file_in(journal, "journal", "json");
    if (path && !sbx_exists(path))
        return sbx_json_give(
            json_pack("{s:i, s:{}, s:{}}", "schema", JOURNAL_SCHEMA, "grants", "containers"),
            &journal->contents, err);
    if (sbx_json_read_file(path, &journal->contents, err) == 0) {
        if (sbx_json_int(journal->contents, "schema", 0) == JOURNAL_SCHEMA &&
            json_is_object(part_of(journal, "grants")) &&
            json_is_object(part_of(journal, "containers")))
            return 0;
        sbx_fail(err, SBX_UNSUPPORTED, "%s is damaged, or from a newer sbx", path);
    }
    return sbx_hint(err, "update sbx, or remove that file: the permissions that it lists then "
                         "stay, but no sandbox can use them");
}

int sbx_grants_open(const struct sbx_container_calls *calls, const char *folder,
                    const struct sbx_cancel *cancel, struct sbx_grants *journal,
                    struct sbx_error *err)
{
    *journal = (struct sbx_grants){calls, folder};
    SBX_AUTO_FREE char *path = file_in(journal, "journal", "lock");
    if (sbx_make_folders(folder, err) < 0)
        return -1;
    int64_t deadline = sbx_deadline_in(LOCK_PATIENCE_MS);
    while (sbx_file_lock(path, SBX_LOCK_EXCLUSIVE, sbx_deadline_in(CANCEL_CHECK_MS), &journal->lock,
                         err) < 0) {
        if (err->code != SBX_TIMEOUT || sbx_cancel_check(cancel, err) < 0)
            return -1;
        if (sbx_now() >= deadline)
            return sbx_fail(err, SBX_TIMEOUT, "another sbx is still changing permissions");
    }
    return load(journal, err);
}

void sbx_grants_close(struct sbx_grants *journal)
{
    sbx_file_unlock(&journal->lock);
    json_decref(SBX_TAKE(journal->contents));
}

static char *key_of(const struct sbx_grant *grant)
{
    return sbx_format("%s %s", access_names[grant->access], grant->path);
}

static int try_lease(const struct sbx_grants *journal, const char *name,
                     struct sbx_file_lock **lock, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = file_in(journal, name, "lock");
    return sbx_file_try_lock(path, SBX_LOCK_EXCLUSIVE, lock, err);
}

int sbx_grants_lease(struct sbx_grants *journal, const struct sbx_container_plan *plan,
                     struct sbx_lease *lease, struct sbx_error *err)
{
    for (int number = 1; !lease->lock; number++) {
        free(lease->name);
        lease->name = number == 1 ? sbx_copy(plan->name) : sbx_format("%s.%d", plan->name, number);
        if (!lease->name)
            return sbx_fail_memory(err);
        if (try_lease(journal, lease->name, &lease->lock, err) < 0 &&
            (err->code != SBX_CONFLICT || number == MOST_AT_ONCE))
            return -1;
    }
    json_t *keys = json_array();
    for (size_t i = 0; i < plan->grant_count; i++) {
        SBX_AUTO_FREE char *key = plan->grants[i].is_own ? NULL : key_of(&plan->grants[i]);
        json_array_append_new(keys, json_string(key));
    }
    return json_object_set_new(part_of(journal, "containers"), lease->name, keys) < 0
               ? sbx_fail_memory(err)
               : save(journal, err);
}

void sbx_lease_release(struct sbx_lease *lease)
{
    sbx_file_unlock(&lease->lock);
    free(SBX_TAKE(lease->name));
}

/* Of the form that Windows gives to a named capability, but no name leads to it. */
char *sbx_new_capability(void)
{
    struct sbx_buf sid = {0};
    sbx_buf_add_text(&sid, "S-1-15-3-1024");
    for (int i = 0; i < CAPABILITY_NUMBERS; i++)
        sbx_buf_printf(&sid, "-%u", (unsigned)sbx_random());
    return sbx_buf_take(&sid);
}

int sbx_grant_checked(const struct sbx_container_calls *calls, const struct sbx_grant *grant,
                      const char *capability, struct sbx_error *err)
{
    if (calls->grant(grant->path, capability, grant->access, err) < 0)
        return -1;
    if (calls->has_grant(grant->path, capability))
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "%s does not keep the permissions that it is given",
             grant->path);
    return sbx_hint(err, "it must be on NTFS or ReFS");
}

const char *sbx_grants_find(const struct sbx_grants *journal, const struct sbx_grant *grant)
{
    SBX_AUTO_FREE char *key = key_of(grant);
    const json_t *entry = json_object_get(part_of(journal, "grants"), key);
    const char *capability = sbx_json_text(entry, "capability");
    return sbx_json_bool(entry, "done") && journal->calls->has_grant(grant->path, capability)
               ? capability
               : NULL;
}

int sbx_grants_make(struct sbx_grants *journal, const struct sbx_grant *grant,
                    const char **capability, struct sbx_error *err)
{
    SBX_AUTO_FREE char *key = key_of(grant);
    json_t *entry = json_object_get(part_of(journal, "grants"), key);
    /* One that was done and has gone may have moved away with its folder, so it is never used
     * again. One that was interrupted is finished. */
    bool is_new = !sbx_json_string(entry, "capability") || sbx_json_bool(entry, "done");
    if (is_new) {
        SBX_AUTO_FREE char *fresh = sbx_new_capability();
        entry = json_pack("{s:s, s:s, s:s, s:b}", "path", grant->path, "access",
                          access_names[grant->access], "capability", fresh, "done", false);
        if (json_object_set_new(part_of(journal, "grants"), key, entry) < 0)
            return sbx_fail_memory(err);
        if (save(journal, err) < 0)
            return -1;
    }
    if (sbx_grant_checked(journal->calls, grant, sbx_json_text(entry, "capability"), err) < 0) {
        if (is_new && err->code == SBX_DENIED) { /* nothing was changed */
            json_object_del(part_of(journal, "grants"), key);
            save(journal, NULL);
        }
        return -1;
    }
    sbx_json_set_bool(entry, "done", true);
    *capability = sbx_json_text(entry, "capability");
    return save(journal, err);
}

int sbx_grants_sweep(struct sbx_grants *journal, struct sbx_error *err)
{
    const char *name = NULL;
    const json_t *keys = NULL;
    void *next = NULL;
    json_object_foreach_safe(part_of(journal, "containers"), next, name, keys)
    {
        SBX_AUTO_FILE_LOCK struct sbx_file_lock *ended = NULL;
        if (!sbx_starts_with(name, "sbx.") || sbx_file_name_problem(name) ||
            try_lease(journal, name, &ended, NULL) < 0 ||
            journal->calls->delete_profile(name, NULL) < 0)
            continue;
        SBX_AUTO_FREE char *path = file_in(journal, name, "lock");
        sbx_file_unlock(&ended);
        sbx_remove_tree(path, NULL);
        json_object_del(part_of(journal, "containers"), name);
    }
    return save(journal, err);
}

static bool is_needed(const struct sbx_grants *journal, const char *key)
{
    const char *name = NULL;
    const json_t *keys = NULL;
    json_object_foreach(part_of(journal, "containers"), name, keys)
        for (size_t i = 0; i < json_array_size(keys); i++)
            if (sbx_equal(json_string_value(json_array_get(keys, i)), key))
                return true;
    return false;
}

static int revoke_entry(struct sbx_grants *journal, json_t *entry, struct sbx_error *err)
{
    const char *path = sbx_json_text(entry, "path");
    bool is_passage = sbx_equal(sbx_json_string(entry, "access"), access_names[SBX_ACCESS_PASS]);
    SBX_AUTO_FREE char *resolved = NULL;
    if (sbx_path_resolve(path, &resolved, err) < 0)
        return err->code == SBX_NOT_FOUND ? 0 : -1;
    if (!sbx_equal_any_case(resolved, path)) /* what was granted has gone, and a link is there */
        return 0;
    sbx_json_set_bool(entry, "done", false);
    return save(journal, err) < 0
               ? -1
               : journal->calls->revoke(path, sbx_json_text(entry, "capability"),
                                        is_passage ? SBX_ACCESS_PASS : SBX_ACCESS_READ, err);
}

int sbx_grants_revoke(struct sbx_grants *journal, const struct sbx_cancel *cancel, json_t *result,
                      struct sbx_error *err)
{
    const char *key = NULL;
    json_t *entry = NULL;
    void *next = NULL;
    json_object_foreach_safe(part_of(journal, "grants"), next, key, entry)
    {
        if (is_needed(journal, key))
            continue;
        if (sbx_cancel_check(cancel, err) < 0)
            return -1;
        if (revoke_entry(journal, entry, err) < 0) {
            sbx_json_append(result, "notes",
                            sbx_json_format("A grant stays until the next gc: %s.", err->message));
            continue;
        }
        sbx_json_append(result, "grants_revoked",
                        json_pack("{s:s, s:s}", "path", sbx_json_text(entry, "path"), "access",
                                  sbx_json_text(entry, "access")));
        json_object_del(part_of(journal, "grants"), key);
    }
    return save(journal, err);
}
