#include "sandbox/approvals.h"

#include <string.h>

#include "base/clock.h"
#include "base/ipc.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "sandbox/state.h"
#include "wire/call.h"

enum {
    LIFETIME_MS = 60 * 60 * 1000,
    DECIDE_TIMEOUT_MS = 10000,
    MOST_REFUSED = 100,
};

static char *path_of(const char *home, const char *name, const char *extension)
{
    SBX_AUTO_FREE char *relative = sbx_format("approvals/%s%s", name, extension);
    return relative ? sbx_path_join(home, relative) : NULL;
}

static bool is_hexadecimal(const char *text)
{
    return *text && strlen(text) <= 64 && !text[strspn(text, "0123456789abcdef")];
}

static bool has_expired(const json_t *approval)
{
    return strcmp(sbx_json_text(approval, "expires_at"),
                  sbx_timestamp_text(sbx_wall_clock()).text) < 0;
}

/* NULL, and the file is removed, if it is of no more use. */
static json_t *read_approval(const char *home, const char *path)
{
    SBX_AUTO_JSON json_t *approval = NULL;
    if (sbx_json_read_file(path, &approval, NULL) < 0 ||
        sbx_json_int(approval, "schema", 0) != SBX_SCHEMA)
        return NULL;
    bool is_live = sbx_state_is_live(home, sbx_json_text(approval, "sandbox"));
    bool is_waiting = is_live && sbx_equal(sbx_json_string(approval, "state"), "waiting");
    if (!is_waiting)
        sbx_json_set_text(approval, "state", "refused");
    if (is_waiting ||
        (!has_expired(approval) && (is_live || !sbx_json_bool(approval, "only_there"))))
        return SBX_TAKE(approval);
    sbx_remove_tree(path, NULL);
    return NULL;
}

static void insert_by_age(json_t *approvals, json_t *approval)
{
    size_t place = json_array_size(approvals);
    while (place && strcmp(sbx_json_text(json_array_get(approvals, place - 1), "asked_at"),
                           sbx_json_text(approval, "asked_at")) > 0)
        place--;
    json_array_insert(approvals, place, approval);
}

static int read_all(const char *home, json_t **approvals, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_path_join(home, "approvals");
    SBX_AUTO_NAMES struct sbx_names names = {0};
    SBX_AUTO_JSON json_t *found = json_array();
    if (sbx_exists(folder) && sbx_list_folder(folder, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(folder, names.items[i]);
        bool is_open = sbx_ends_with_any_case(names.items[i], ".json");
        SBX_AUTO_JSON json_t *approval =
            is_open || sbx_ends_with_any_case(names.items[i], ".granted")
                ? read_approval(home, path)
                : NULL;
        if (approval && is_open)
            insert_by_age(found, approval);
    }
    return sbx_json_give(SBX_TAKE(found), approvals, err);
}

static void hide_workings(json_t *approval)
{
    json_object_del(approval, "schema");
    json_object_del(approval, "fingerprint");
    json_object_del(approval, "only_there");
}

int sbx_approvals_list(const char *home, json_t **approvals, struct sbx_error *err)
{
    if (read_all(home, approvals, err) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(*approvals); i++)
        hide_workings(json_array_get(*approvals, i));
    return 0;
}

void sbx_approvals_name(const char *home, json_t *approval)
{
    SBX_AUTO_JSON json_t *others = NULL;
    size_t refused = 0;
    json_object_set_new(approval, "id", sbx_json_format("%08x", (unsigned)sbx_random()));
    read_all(home, &others, NULL);
    for (size_t i = json_array_size(others); i-- > 0;) {
        const json_t *other = json_array_get(others, i);
        if (!sbx_equal(sbx_json_string(other, "state"), "refused"))
            continue;
        if (sbx_equal(sbx_json_string(other, "fingerprint"),
                      sbx_json_string(approval, "fingerprint")))
            json_object_set(approval, "id", json_object_get(other, "id"));
        else if (++refused >= MOST_REFUSED)
            sbx_approvals_remove(home, sbx_json_text(other, "id"));
    }
}

static int write_approval(const char *path, json_t *approval, int64_t lifetime,
                          struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = path ? sbx_path_parent(path) : NULL;
    sbx_json_set_int(approval, "schema", SBX_SCHEMA);
    sbx_json_set_text(approval, "expires_at", sbx_timestamp_text(sbx_wall_clock() + lifetime).text);
    return sbx_make_folders(folder, err) < 0 ? -1 : sbx_json_write_file(path, approval, err);
}

int sbx_approvals_store(const char *home, json_t *approval, const char *state, int64_t lifetime,
                        struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = path_of(home, sbx_json_text(approval, "id"), ".json");
    sbx_json_set_text(approval, "state", state);
    return write_approval(path, approval, lifetime < 0 ? LIFETIME_MS : lifetime, err);
}

void sbx_approvals_remove(const char *home, const char *id)
{
    SBX_AUTO_FREE char *path = is_hexadecimal(id) ? path_of(home, id, ".json") : NULL;
    if (path)
        sbx_remove_tree(path, NULL);
}

/* Of all who try at once, one gets it. */
static json_t *take(const char *home, const char *name, const char *extension)
{
    SBX_AUTO_FREE char *path = path_of(home, name, extension);
    SBX_AUTO_FREE char *lock_path = sbx_path_join(home, "approvals/lock");
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
    if (!sbx_exists(path) || sbx_file_lock(lock_path, SBX_LOCK_EXCLUSIVE,
                                           sbx_deadline_in(DECIDE_TIMEOUT_MS), &lock, NULL) < 0)
        return NULL;
    SBX_AUTO_JSON json_t *approval = read_approval(home, path);
    return sbx_remove_tree(path, NULL) == 0 ? SBX_TAKE(approval) : NULL;
}

json_t *sbx_approvals_take_grant(const char *home, const char *fingerprint)
{
    return take(home, fingerprint, ".granted");
}

static int tell_supervisor(const char *home, const json_t *approval, bool approves, const char *by,
                           struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_live_folder(home, sbx_json_text(approval, "sandbox"));
    SBX_AUTO_JSON json_t *params = json_pack("{s:s, s:i, s:s}", "id", sbx_json_text(approval, "id"),
                                             "answer", approves ? SBX_APPROVE : SBX_DENY, "by", by);
    struct sbx_stream *stream = NULL;
    struct sbx_peer *peer = NULL;
    if (sbx_connect(folder, &stream, err) < 0 ||
        sbx_peer_connect(stream, "the sandbox", &peer, err) < 0)
        return -1;
    struct sbx_patience patience = {.deadline = sbx_deadline_in(DECIDE_TIMEOUT_MS)};
    int status = sbx_peer_ask(peer, "decide", params, patience, NULL, err);
    sbx_peer_close(peer);
    return status;
}

static int fail_unknown(const char *id, struct sbx_error *err)
{
    sbx_fail(err, SBX_NOT_FOUND,
             "there is no approval \"%.80s\"; it may be decided, or have expired", id);
    return sbx_hint(err, "`sbx approvals` lists those that are open");
}

static int decide_refused(const char *home, const char *id, bool approves, const char *by,
                          json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *approval = take(home, id, ".json");
    if (!is_hexadecimal(sbx_json_text(approval, "fingerprint")))
        return fail_unknown(id, err);
    SBX_AUTO_FREE char *grant = path_of(home, sbx_json_text(approval, "fingerprint"), ".granted");
    sbx_json_set_text(approval, "state", "refused");
    sbx_json_set_text(approval, "decided_by", by);
    if (approves && write_approval(grant, approval, LIFETIME_MS, err) < 0)
        return -1;
    *out = SBX_TAKE(approval);
    return 0;
}

int sbx_approvals_decide(const char *home, const char *id, bool approves, const char *by,
                         json_t **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = is_hexadecimal(id) ? path_of(home, id, ".json") : NULL;
    SBX_AUTO_JSON json_t *approval = path ? read_approval(home, path) : NULL;
    if (!approval)
        return fail_unknown(id, err);
    bool is_waiting = sbx_equal(sbx_json_string(approval, "state"), "waiting");
    struct sbx_error why = {SBX_NOT_FOUND};
    if (!is_waiting || tell_supervisor(home, approval, approves, by, &why) < 0) {
        json_decref(SBX_TAKE(approval));
        if (why.code != SBX_NOT_FOUND)
            return sbx_fail(err, why.code, "%s", why.message);
        if (decide_refused(home, id, approves, by, &approval, err) < 0)
            return -1;
    }
    hide_workings(approval);
    sbx_json_set_text(approval, "decided_by", by);
    sbx_json_set_text(approval, "decision", approves ? "approved" : "denied");
    *out = SBX_TAKE(approval);
    return 0;
}
