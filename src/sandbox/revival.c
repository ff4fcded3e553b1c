#include "sandbox/revival.h"

#include "base/clock.h"
#include "base/debug.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/session.h"
#include "sandbox/state.h"
#include "sandbox/supervision.h"

static char *in_live_folder(const char *home, const char *id, const char *name)
{
    SBX_AUTO_FREE char *folder = sbx_live_folder(home, id);
    return sbx_path_join(folder, name);
}

void sbx_supervisor_allow_revival(struct sbx_supervisor *self)
{
    /* A secret is written nowhere, and a child must not outlive its parent's supervisor. */
    if (!self->backend || !self->backend->can_revive || self->spec.revives ||
        json_object_size(self->audit.secrets) || self->parent)
        return;
    SBX_AUTO_FREE char *path = in_live_folder(self->home, self->id, "revival.json");
    SBX_AUTO_JSON json_t *will =
        json_pack("{s:i, s:O}", "schema", SBX_SCHEMA, "request", self->request);
    if (self->expires != SBX_NEVER)
        sbx_json_set_int(will, "expires_at", sbx_wall_clock() + sbx_time_left(self->expires));
    struct sbx_error err;
    if (sbx_json_write_file(path, will, &err) < 0)
        sbx_debug(SBX_DEBUG_INFO, "%s", err.message);
}

int sbx_supervisor_resume(struct sbx_supervisor *self, struct sbx_error *err)
{
    SBX_AUTO_FREE char *run = sbx_run_folder(self->home, self->id);
    SBX_AUTO_FREE char *old_socket = in_live_folder(self->home, self->id, "control");
    SBX_AUTO_JSON json_t *entries = NULL;
    SBX_AUTO_JSON json_t *tunnels = json_object();
    if (sbx_remove_tree(old_socket, err) < 0 || sbx_audit_read(run, NULL, &entries, err) < 0)
        return -1;
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach(entries, index, entry) {
        const char *event = sbx_json_string(entry, "event");
        if (sbx_equal(event, "exec") || sbx_equal(event, "launch"))
            self->commands++;
        else if (sbx_equal(event, "tunnel_opened") && !json_object_get(entry, "host_port"))
            json_object_set(tunnels, sbx_json_text(entry, "id"), entry);
        else if (sbx_equal(event, "tunnel_closed"))
            json_object_del(tunnels, sbx_json_text(entry, "id"));
    }
    self->audit.count = (int64_t)json_array_size(entries);
    const char *id = NULL;
    json_object_foreach(tunnels, id, entry) {
        json_object_del(entry, "schema");
        json_object_del(entry, "time");
        json_object_del(entry, "event");
        if (sbx_supervisor_restore_tunnel(self, entry, err) < 0)
            return -1;
    }
    return 0;
}

int sbx_revive(const struct sbx_context *context, const char *id, struct sbx_error *err)
{
    const char *home = sbx_config_text(context->config, SBX_SET_HOME);
    SBX_AUTO_FREE char *path = in_live_folder(home, id, "revival.json");
    SBX_AUTO_JSON json_t *will = NULL;
    if (!sbx_exists(path) || sbx_state_is_live(home, id))
        return 0;
    if (sbx_json_read_file(path, &will, err) < 0)
        return -1;
    json_t *request = json_object_get(will, "request");
    int64_t expires_at = sbx_json_int(will, "expires_at", -1);
    if (sbx_json_int(will, "schema", 0) != SBX_SCHEMA ||
        (expires_at >= 0 && expires_at <= sbx_wall_clock()))
        return 0;
    sbx_json_set_int(request, "expires_at", expires_at);
    sbx_json_set_bool(request, "revives", true);
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    return sbx_session_boot_as_is(context, request, &session, err) < 0 ||
                   sbx_session_keep(session, err) < 0
               ? -1
               : 1;
}
