#include "sandbox/session.h"

#include "base/clock.h"
#include "base/ipc.h"
#include "base/path.h"
#include "base/solo.h"
#include "base/text.h"
#include "sandbox/pool.h"
#include "sandbox/pruning.h"
#include "sandbox/remote/session.h"
#include "sandbox/state.h"
#include "sandbox/supervisor.h"
#include "wire/local.h"

enum {
    GRACE_MS = 30000,
    LONGEST_SILENCE_MS = 120000,
    MOST_IN_WINDOW = 100000,
    ENTRY_MS = 20,
    LONGEST_TRANSFER_MS = 2 * 60 * 60 * 1000,
    BOOT_SILENCE_MS = 10 * 60 * 1000,
    STOP_TIMEOUT_MS = 5 * 60 * 1000,
};

int sbx_session_new(const struct sbx_context *context, const char *id, const json_t *record,
                    struct sbx_session **out, struct sbx_error *err)
{
    SBX_AUTO_SESSION struct sbx_session *session = calloc(1, sizeof *session);
    if (!session)
        return sbx_fail_memory(err);
    session->id = sbx_copy(id);
    session->folder = sbx_run_folder(sbx_config_text(context->config, SBX_SET_HOME), id);
    session->out = sbx_path_join(session->folder, "out");
    session->scratch = sbx_live_folder(sbx_config_text(context->config, SBX_SET_HOME), id);
    session->cancel = context->cancel;
    session->timeout = sbx_json_int(json_object_get(record, "policy"), "timeout_ms", -1);
    session->approval_timeout =
        sbx_json_int(json_object_get(json_object_get(record, "policy"), "gate"), "timeout_ms", 0);
    if (!session->id || !session->out)
        return sbx_fail_memory(err);
    *out = SBX_TAKE(session);
    return 0;
}

/* Takes the stream. */
static int attach(const struct sbx_context *context, const char *id, const json_t *record,
                  struct sbx_stream *stream, struct sbx_session **out, struct sbx_error *err)
{
    SBX_AUTO_STREAM struct sbx_stream *owned = stream;
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    if (sbx_session_new(context, id, record, &session, err) < 0 ||
        sbx_backend_of(record, &session->backend, err) < 0 ||
        sbx_peer_connect_locally(SBX_TAKE(owned), "the sandbox", &session->peer, err) < 0)
        return -1;
    *out = SBX_TAKE(session);
    return 0;
}

static int connect_to(const struct sbx_context *context, const char *id, const json_t *record,
                      struct sbx_session **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder =
        sbx_live_folder(sbx_config_text(context->config, SBX_SET_HOME), id);
    struct sbx_stream *stream = NULL;
    if (sbx_connect(folder, &stream, err) < 0) {
        sbx_fail(err, SBX_NOT_FOUND, "sandbox %s is starting or stopping (%s)", id, err->message);
        return sbx_hint(err, "`sbx list` shows those that are running");
    }
    return attach(context, id, record, stream, out, err);
}

int sbx_session_open(const struct sbx_context *context, const char *id, struct sbx_session **out,
                     struct sbx_error *err)
{
    if (sbx_is_remote(context->config))
        return sbx_remote_session_open(context, id, out, err);
    SBX_AUTO_JSON json_t *record =
        sbx_state_read_record(sbx_config_text(context->config, SBX_SET_HOME), id);
    return connect_to(context, id, record, out, err);
}

int sbx_session_open_selected(const struct sbx_context *context, const char *selector,
                              struct sbx_session **out, struct sbx_error *err)
{
    if (sbx_is_remote(context->config))
        return sbx_remote_session_open(context, selector, out, err);
    SBX_AUTO_JSON json_t *record = NULL;
    if (sbx_state_select_record(sbx_config_text(context->config, SBX_SET_HOME), selector, &record,
                                err) < 0)
        return -1;
    return connect_to(context, sbx_json_text(record, "sandbox"), record, out, err);
}

int sbx_select_sandbox(const struct sbx_context *context, const char *selector, char **id,
                       struct sbx_error *err)
{
    if (!sbx_is_remote(context->config))
        return sbx_state_select(sbx_config_text(context->config, SBX_SET_HOME), selector, id, err);
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    if (sbx_remote_session_open(context, selector, &session, err) < 0)
        return -1;
    *id = SBX_TAKE(session->id);
    return 0;
}

static int await_boot(const struct sbx_context *context, struct sbx_session *session,
                      const json_t *request, struct sbx_error *err)
{
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    struct sbx_patience patience = {context->cancel, SBX_NEVER, BOOT_SILENCE_MS};
    if (sbx_call_start(session->peer, "boot", request, patience, &call, err) < 0)
        return -1;
    for (struct sbx_message message; sbx_call_next(call, &message, err) == 0;) {
        if (message.kind == SBX_MESSAGE_REPLY)
            return sbx_json_give(json_incref(message.json), &session->status, err);
        sbx_progress(context, "%s", sbx_json_text(message.json, "progress"));
    }
    return -1;
}

/* A proxy does, for the sandbox or to fetch its image. A solo process may be one that cannot. */
static bool may_look_up_names(const json_t *request)
{
    struct sbx_spec spec = sbx_spec_from_request(request);
    return spec.network != SBX_NETWORK_OFF || sbx_json_bool(spec.traffic, "proxied") ||
           json_object_get(spec.policy, "image");
}

static int start_supervisor(const json_t *request, struct sbx_stream **out, struct sbx_error *err)
{
    bool debugs = sbx_json_int(request, "debug", 0);
    if (!sbx_is_solo() || may_look_up_names(request))
        return sbx_spawn_self(SBX_SUPERVISOR_ARGUMENT, debugs, out, err);
    return sbx_solo_fork(SBX_SUPERVISOR_ARGUMENT, debugs, sbx_supervisor_main, request, out, err);
}

int sbx_session_boot_as_is(const struct sbx_context *context, const json_t *request,
                           struct sbx_session **out, struct sbx_error *err)
{
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    struct sbx_stream *stream = NULL;
    if (start_supervisor(request, &stream, err) < 0 ||
        attach(context, sbx_json_text(request, "sandbox"), request, stream, &session, err) < 0)
        return -1;
    session->owned = true;
    if (await_boot(context, session, request, err) < 0)
        return -1;
    *out = SBX_TAKE(session);
    return 0;
}

static int boot_here(const struct sbx_context *context, const json_t *plan,
                     struct sbx_session **out, struct sbx_error *err)
{
    const struct sbx_admission *admission = context->admission;
    SBX_AUTO_FREE char *id = sbx_new_sandbox_id();
    SBX_AUTO_JSON json_t *request = json_deep_copy(plan);
    sbx_json_set_text(request, "sandbox", id);
    if (admission && admission->admit(admission, request, err) < 0)
        return -1;
    int status = sbx_session_boot_as_is(context, request, out, err);
    if (admission)
        admission->settle(admission, request, status < 0 ? err : NULL);
    return status;
}

int sbx_session_boot(const struct sbx_context *context, const json_t *plan,
                     struct sbx_session **out, struct sbx_error *err)
{
    if (sbx_is_remote(context->config) ? sbx_remote_session_boot(context, plan, out, err) < 0
                                       : boot_here(context, plan, out, err) < 0)
        return -1;
    if (!context->admission) /* a server's evidence goes by its age alone: server/upkeep.h */
        sbx_prune_when_due(context->config, (*out)->id);
    return 0;
}

int sbx_session_take(const struct sbx_context *context, const json_t *plan,
                     struct sbx_session **out, struct sbx_error *err)
{
    /* Spares are for this machine, and clean. */
    if (sbx_is_remote(context->config) || json_object_get(plan, "origin"))
        return sbx_session_boot(context, plan, out, err);
    struct sbx_session *session = sbx_claim_spare(context, plan);
    if (!session && sbx_session_boot(context, plan, &session, err) < 0)
        return -1;
    session->spare_plan = json_deep_copy(plan);
    *out = session;
    return 0;
}

int sbx_session_start(const struct sbx_context *context, const json_t *plan,
                      struct sbx_session **out, struct sbx_error *err)
{
    if (sbx_session_take(context, plan, out, err) < 0)
        return -1;
    sbx_replace_spare(context, *out);
    return 0;
}

/* The call fails when the supervisor exits, which is the answer. */
static void await_farewell(struct sbx_session *session)
{
    if (session->farewell)
        sbx_call_finish(session->farewell, NULL, NULL);
    sbx_call_close(&session->farewell);
}

void sbx_session_close(struct sbx_session **variable)
{
    SBX_AUTO_FREE struct sbx_session *session = SBX_TAKE(*variable);
    if (!session)
        return;
    if (session->owned)
        sbx_session_stop(session, "its client finished", NULL);
    await_farewell(session);
    sbx_peer_close(session->peer);
    json_decref(session->status);
    json_decref(session->spare_plan);
    sbx_session_close(&session->replacement);
    free(session->id);
    free(session->folder);
    free(session->out);
    free(session->scratch);
    free(session->server);
}

static int keep(struct sbx_session *session, bool tethered, struct sbx_error *err)
{
    json_t *status = NULL;
    if (sbx_session_ask(session, "keep", json_pack("{s:b}", "tethered", tethered), &status, err) <
        0)
        return -1;
    json_decref(session->status);
    session->status = status;
    session->owned = false;
    if (session->server) {
        sbx_remote_amend_status(session, status);
        sbx_remote_settle(session, false);
    }
    return 0;
}

int sbx_session_keep(struct sbx_session *session, struct sbx_error *err)
{
    return keep(session, false, err);
}

int sbx_session_hand_over(const struct sbx_context *context, struct sbx_session *session,
                          struct sbx_error *err)
{
    if (!context->on_keep)
        return keep(session, false, err);
    bool tethered = !sbx_config_bool(context->config, SBX_SET_KEEP_ON_EXIT);
    SBX_AUTO_SESSION struct sbx_session *heir = calloc(1, sizeof *heir);
    if (!heir || !(heir->id = sbx_copy(session->id)))
        return sbx_fail_memory(err);
    if (keep(session, tethered, err) < 0)
        return -1;
    heir->folder = sbx_copy(session->folder);
    heir->server = SBX_TAKE(session->server);
    heir->backend = session->backend;
    heir->peer = SBX_TAKE(session->peer);
    heir->owned = tethered;
    heir->is_fork = session->is_fork;
    context->on_keep(context->user, SBX_TAKE(heir));
    return 0;
}

static void clear_after_death(const struct sbx_session *session)
{
    SBX_AUTO_FREE char *runs = sbx_path_parent(session->folder);
    SBX_AUTO_FREE char *home = sbx_path_parent(runs);
    if (home)
        sbx_state_clear_abandoned(home);
}

int sbx_session_halt(struct sbx_session *session, const char *reason, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *params = json_pack("{s:s}", "reason", reason);
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    struct sbx_message message;
    struct sbx_patience patience = {.deadline = sbx_deadline_in(STOP_TIMEOUT_MS)};
    bool was_owned = session->owned; /* then it ends with the connection, if not before */
    session->owned = false;
    bool has_stopped = sbx_call_start(session->peer, "stop", params, patience, &call, err) == 0 &&
                       sbx_call_next(call, &message, err) == 0;
    if (has_stopped)
        session->farewell = SBX_TAKE(call);
    if (session->server) {
        await_farewell(session);
        sbx_remote_settle(session, has_stopped || was_owned);
    } else if (!has_stopped) {
        clear_after_death(session);
    }
    return has_stopped ? 0 : -1;
}

int sbx_session_stop(struct sbx_session *session, const char *reason, struct sbx_error *err)
{
    int status = sbx_session_halt(session, reason, err);
    await_farewell(session);
    return status;
}

int sbx_session_call(struct sbx_session *session, const char *method, json_t *params,
                     struct sbx_call **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *owned = params;
    int64_t timeout = sbx_json_int(params, "timeout_ms", 0);
    int64_t grace =
        GRACE_MS + (sbx_json_bool(params, "hears_gate") ? session->approval_timeout : 0);
    struct sbx_patience patience = {session->cancel,
                                    sbx_deadline_in(timeout < 0 ? -1 : timeout + grace)};
    return sbx_call_start(session->peer, method, params, patience, out, err);
}

int sbx_session_transfer(struct sbx_session *session, const char *method, json_t *params,
                         struct sbx_call **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *owned = params;
    /* A window holds tens of thousands of small files, which the guest makes without a word. */
    int64_t backlog = SBX_MIN(sbx_json_int(params, "entries", 0), MOST_IN_WINDOW) * ENTRY_MS;
    json_object_del(params, "entries");
    struct sbx_patience patience = {session->cancel, sbx_deadline_in(LONGEST_TRANSFER_MS),
                                    LONGEST_SILENCE_MS + backlog};
    return sbx_call_start(session->peer, method, params, patience, out, err);
}

int sbx_session_ask(struct sbx_session *session, const char *method, json_t *params,
                    json_t **result, struct sbx_error *err)
{
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    return sbx_session_call(session, method, params, &call, err) < 0
               ? -1
               : sbx_call_finish(call, result, err);
}

int sbx_session_note(struct sbx_session *session, const char *event, json_t *details,
                     struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *params = details;
    sbx_json_set_text(params, "event", event);
    return sbx_peer_ask(session->peer, "note", params,
                        (struct sbx_patience){.deadline = sbx_deadline_in(GRACE_MS)}, NULL, err);
}
