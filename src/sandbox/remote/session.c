#include "sandbox/remote/session.h"

#include "base/clock.h"
#include "base/debug.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/remote/api.h"
#include "sandbox/remote/mirror.h"
#include "sandbox/remote/traits.h"
#include "sandbox/state.h"

enum {
    ATTACH_SILENCE_MS = 60000,
    BOOT_SILENCE_MS = 11 * 60 * 1000, /* a little longer than the server's own */
};

static void close_peer(struct sbx_peer **peer)
{
    sbx_peer_close(*peer);
}

/* The channel's first call. Gives {status, backend}. */
static int greet(const struct sbx_context *context, struct sbx_peer *peer, const json_t *plan,
                 json_t **reply, struct sbx_error *err)
{
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    struct sbx_patience patience = {context->cancel, SBX_NEVER,
                                    plan ? BOOT_SILENCE_MS : ATTACH_SILENCE_MS};
    if (sbx_call_start(peer, plan ? "make" : "attach", json_object_get(plan, "order"), patience,
                       &call, err) < 0)
        return -1;
    for (struct sbx_message message; sbx_call_next(call, &message, err) == 0;) {
        if (message.kind == SBX_MESSAGE_REPLY)
            return sbx_json_give(json_incref(message.json), reply, err);
        if (!plan)
            return sbx_fail(err, SBX_INTERNAL, "the server sent what \"attach\" does not allow");
        sbx_progress(context, "%s", sbx_json_text(message.json, "progress"));
    }
    return -1;
}

static int connect_to(const struct sbx_context *context, const char *target, const json_t *plan,
                      struct sbx_session **out, struct sbx_error *err)
{
    SBX_AUTO_FREE struct sbx_remote *server = malloc(sizeof *server);
    SBX_AUTO(close_peer) struct sbx_peer *peer = NULL;
    SBX_AUTO_JSON json_t *reply = NULL;
    if (!server)
        return sbx_fail_memory(err);
    if (sbx_remote_resolve(context->config, server, err) < 0 ||
        sbx_remote_open_channel(server, target, context->cancel, &peer, err) < 0 ||
        greet(context, peer, plan, &reply, err) < 0)
        return -1;

    json_t *status = json_object_get(reply, "status");
    const char *home = sbx_config_text(context->config, SBX_SET_HOME);
    const struct sbx_backend *backend = NULL;
    SBX_AUTO_JSON json_t *record = NULL;
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    if (sbx_backend_from_json(json_object_get(reply, "backend"), &backend, err) < 0 ||
        sbx_mirror_open(home, server, status, plan, &record, err) < 0 ||
        sbx_session_new(context, sbx_json_text(record, "sandbox"), record, &session, err) < 0)
        return -1;
    free(session->scratch);
    session->scratch = sbx_mirror_scratch(session->folder);
    session->backend = backend;
    session->server = SBX_TAKE(server);
    session->peer = SBX_TAKE(peer);
    if (plan) {
        sbx_remote_amend_status(session, status);
        session->status = json_incref(status);
        session->owned = true;
    }
    *out = SBX_TAKE(session);
    return 0;
}

int sbx_remote_session_open(const struct sbx_context *context, const char *selector,
                            struct sbx_session **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *target =
        selector ? sbx_remote_sandbox_path(selector, "/channel") : sbx_copy("/v1/channel");
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    if (connect_to(context, target, NULL, &session, err) < 0)
        return -1;
    if (selector && sbx_is_sandbox_id(selector) && !sbx_equal(selector, session->id))
        return sbx_fail(err, SBX_INTERNAL, "asked for sandbox %s, the server gave %s", selector,
                        session->id);
    *out = SBX_TAKE(session);
    return 0;
}

int sbx_remote_session_boot(const struct sbx_context *context, const json_t *plan,
                            struct sbx_session **out, struct sbx_error *err)
{
    return connect_to(context, "/v1/channel", plan, out, err);
}

void sbx_remote_amend_status(const struct sbx_session *session, json_t *status)
{
    SBX_AUTO_FREE char *path = sbx_path_join(session->folder, "sandbox.json");
    SBX_AUTO_JSON json_t *record = NULL;
    sbx_json_read_file(path, &record, NULL);
    const char *carried = sbx_json_string(json_object_get(record, "policy"), "workspace");
    if (carried)
        json_object_set_new(status, "workspace",
                            json_pack("{s:s, s:s}", "path", carried, "mode", "copy"));
    json_object_del(status, "screenshots");
    sbx_json_set_text(status, "sandbox", session->id);
    sbx_json_set_text(status, "backend", session->backend->name);
    sbx_json_set_text(status, "folder", session->folder);
    sbx_json_set_text(status, "server", session->server->address);
    sbx_json_set_text(json_object_get(status, "placement"), "host", session->server->url.at.host);
}

void sbx_remote_settle(const struct sbx_session *session, bool has_ended)
{
    struct sbx_error err;
    SBX_AUTO_FREE char *scratch = sbx_mirror_scratch(session->folder);
    if (has_ended)
        sbx_remove_tree(scratch, NULL);
    if (sbx_mirror_fetch_audit(session->server, session->id, session->folder, &err) < 0)
        sbx_debug(SBX_DEBUG_INFO, "the audit log stays on the server: %s", err.message);
}

int sbx_remote_list_backends(const struct sbx_context *context, json_t **out, struct sbx_error *err)
{
    struct sbx_remote server;
    if (sbx_remote_resolve(context->config, &server, err) < 0)
        return -1;
    return sbx_remote_ask(
        &server, (struct sbx_remote_request){"GET", "/v1/backends", .cancel = context->cancel}, out,
        err);
}

int sbx_remote_find_backend(const struct sbx_context *context, const char *name,
                            const struct sbx_backend **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *answer = NULL;
    SBX_AUTO_BUF struct sbx_buf present = {0};
    if (sbx_remote_list_backends(context, &answer, err) < 0)
        return -1;
    const char *wanted = name ? name : sbx_json_text(answer, "desktop");
    size_t index = 0;
    const json_t *traits = NULL;
    json_array_foreach(json_object_get(answer, "backends"), index, traits) {
        if (sbx_equal(sbx_json_string(traits, "name"), wanted))
            return sbx_backend_from_json(traits, out, err);
        sbx_buf_add_item(&present, ", ", sbx_json_text(traits, "name"));
    }
    sbx_fail(err, SBX_UNSUPPORTED, "the server has no %s backend", wanted);
    return sbx_hint(err, "it has: %s", sbx_buf_text(&present));
}
