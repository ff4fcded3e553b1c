#include "sandbox/remote/mirror.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "policy/policy.h"
#include "sandbox/audit.h"
#include "sandbox/remote/api.h"
#include "sandbox/state.h"

enum {
    LONGEST_ID = 40,
    LONGEST_TEXT = 100,
};

static const int64_t longest_wait = 10LL * 365 * 24 * 60 * 60 * 1000;

static int check_id(const json_t *value, struct sbx_error *err)
{
    const char *id = json_string_value(value);
    if (id && strlen(id) == json_string_length(value) && strlen(id) <= LONGEST_ID &&
        sbx_is_sandbox_id(id))
        return 0;
    return sbx_fail(err, SBX_INTERNAL, "the server named a sandbox with what is not an id");
}

static int64_t wait_in(const json_t *object, int64_t fallback)
{
    int64_t wait = sbx_json_int(object, "timeout_ms", fallback);
    return wait < 0 || wait > longest_wait ? fallback : wait;
}

/* A policy's paths decide what `apply` writes and what an agent may reach, so they are only ever
 * this client's own. */
static json_t *policy_for_record(const json_t *own, const json_t *theirs)
{
    if (!own && !json_is_object(theirs))
        return NULL;
    json_t *policy = own ? sbx_policy_describe(own) : json_object();
    sbx_json_set_int(policy, "timeout_ms", wait_in(own, wait_in(theirs, -1)));
    json_object_set_new(
        policy, "gate",
        json_pack("{s:I}", "timeout_ms", (json_int_t)wait_in(json_object_get(theirs, "gate"), 0)));
    return policy;
}

static json_t *record_new(const struct sbx_remote *server, const json_t *status, const json_t *plan)
{
    static const char *const texts[] = {"sandbox", "name", "backend", "created_at"};
    json_t *record = json_pack("{s:i, s:s}", "schema", SBX_SCHEMA, "server", server->address);
    for (size_t i = 0; i < SBX_COUNT(texts); i++) {
        const char *text = sbx_json_string(status, texts[i]);
        sbx_json_set_text(record, texts[i], text && strlen(text) <= LONGEST_TEXT ? text : NULL);
    }
    json_object_set_new(
        record, "policy",
        policy_for_record(json_object_get(plan, "policy"), json_object_get(status, "policy")));
    return record;
}

char *sbx_mirror_scratch(const char *run)
{
    return sbx_path_join(run, "scratch");
}

static bool has_evidence(const char *run, const json_t *record)
{
    SBX_AUTO_FREE char *log = sbx_path_join(run, SBX_AUDIT_FILE);
    return sbx_exists(log) || sbx_json_string(json_object_get(record, "policy"), "workspace");
}

int sbx_mirror_open(const char *home, const struct sbx_remote *server, const json_t *status,
                    const json_t *plan, json_t **record, struct sbx_error *err)
{
    if (check_id(json_object_get(status, "sandbox"), err) < 0)
        return -1;
    const char *id = sbx_json_text(status, "sandbox");
    SBX_AUTO_FREE char *run = sbx_run_folder(home, id);
    SBX_AUTO_FREE char *path = sbx_path_join(run, "sandbox.json");
    SBX_AUTO_FREE char *out = sbx_path_join(run, "out");
    SBX_AUTO_FREE char *scratch = sbx_mirror_scratch(run);
    bool is_known = sbx_exists(path);
    SBX_AUTO_JSON json_t *found =
        is_known ? sbx_state_read_record(home, id) : record_new(server, status, plan);
    const char *owner = sbx_json_string(found, "server");
    /* Another command of ours may have met a new sandbox first, but has left nothing yet. */
    bool is_taken = plan && is_known && has_evidence(run, found);
    if (!sbx_equal(owner, server->address) || is_taken) {
        sbx_fail(err, SBX_CONFLICT, "the server named sandbox %s, which is another run, made %s%s",
                 id, owner ? "through " : "on this machine", owner ? owner : "");
        return sbx_hint(err, "reach one server by one URL, or use another SBX_HOME");
    }
    if (plan && is_known) {
        json_decref(found);
        found = record_new(server, status, plan);
    }
    if (sbx_make_folders(out, err) < 0 || sbx_make_folders(scratch, err) < 0 ||
        ((plan || !is_known) && sbx_json_write_file(path, found, err) < 0))
        return -1;
    return sbx_json_give(SBX_TAKE(found), record, err);
}

static int adopt_one(const char *home, json_t *result, struct sbx_error *err)
{
    json_object_del(result, "screenshots");
    const json_t *id = json_object_get(result, "sandbox");
    if (!id || json_is_null(id))
        return 0;
    if (check_id(id, err) < 0)
        return -1;
    /* A stop's result lists the server's files, and so keeps the server's folder. */
    SBX_AUTO_FREE char *run = sbx_run_folder(home, json_string_value(id));
    if (json_object_get(result, "folder") && !json_object_get(result, "files"))
        sbx_json_set_text(result, "folder", run);
    return 0;
}

int sbx_mirror_adopt_result(const struct sbx_config *config, json_t *result, struct sbx_error *err)
{
    const char *home = sbx_config_text(config, SBX_SET_HOME);
    size_t index = 0;
    json_t *one = NULL;
    json_array_foreach(json_object_get(result, "sandboxes"), index, one)
        if (adopt_one(home, one, err) < 0)
            return -1;
    return adopt_one(home, result, err);
}

int sbx_mirror_fetch_audit(const struct sbx_remote *server, const char *id, const char *run,
                           struct sbx_error *err)
{
    SBX_AUTO_FREE char *target = sbx_remote_sandbox_path(id, "/audit");
    SBX_AUTO_FREE char *path = sbx_path_join(run, SBX_AUDIT_FILE);
    SBX_AUTO_BUF struct sbx_buf log = {0};
    SBX_AUTO_JSON json_t *own = NULL;
    if (sbx_remote_fetch(server, (struct sbx_remote_request){"GET", target}, &log, err) < 0)
        return -1;
    sbx_audit_read(run, "apply", &own, NULL); /* which happens here alone */
    for (size_t i = 0; i < json_array_size(own); i++) {
        sbx_buf_add_json(&log, json_array_get(own, i), JSON_COMPACT);
        sbx_buf_add_char(&log, '\n');
    }
    return sbx_replace_file(path, &log, err);
}

int sbx_mirror_refresh(const struct sbx_config *config, const char *id, struct sbx_error *err)
{
    const char *home = sbx_config_text(config, SBX_SET_HOME);
    struct sbx_remote server;
    if (!sbx_is_remote(config))
        return 0;
    if (sbx_remote_resolve(config, &server, err) < 0)
        return -1;
    SBX_AUTO_JSON json_t *record = sbx_state_read_record(home, id);
    SBX_AUTO_FREE char *run = sbx_run_folder(home, id);
    return sbx_equal(sbx_json_string(record, "server"), server.address)
               ? sbx_mirror_fetch_audit(&server, id, run, err)
               : 0;
}
