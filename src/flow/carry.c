#include "flow/carry.h"

#include "base/solo.h"
#include "base/text.h"

int sbx_carry_survey(const struct sbx_context *context, const json_t *policy, bool for_windows,
                     struct sbx_cargo **out, struct sbx_error *err)
{
    struct sbx_cargo_request request = {policy, sbx_config_text(context->config, SBX_SET_HOME),
                                        for_windows, context->cancel};
    sbx_solo_leave();
    return sbx_cargo_survey(&request, out, err);
}

int sbx_carry_in(const struct sbx_context *context, struct sbx_session *session,
                 const struct sbx_cargo *cargo, struct sbx_error *err)
{
    if (!cargo)
        return 0;
    const char *source = sbx_cargo_source(cargo);
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    sbx_progress(context, "copying the workspace");
    if (sbx_session_transfer(session, "carry_in", json_pack("{s:b}", "comes_back", source != NULL),
                             &call, err) < 0)
        return -1;
    struct sbx_call_stream to = sbx_call_as_stream(call);
    if (sbx_cargo_send(cargo, session->folder, &to.stream, err) < 0 ||
        sbx_call_finish(call, NULL, err) < 0)
        return sbx_fail_within(err, "cannot copy the workspace into the sandbox");
    if (source)
        json_object_set_new(session->status, "workspace",
                            json_pack("{s:s, s:s}", "path", source, "mode", "copy"));
    return 0;
}

struct fetch {
    struct sbx_session *session;
    struct sbx_call *call;
    struct sbx_call_stream from;
};

static int ask(void *pointer, int64_t since, struct sbx_stream **stream, struct sbx_error *err)
{
    struct fetch *fetch = pointer;
    if (sbx_session_transfer(fetch->session, "carry_back",
                             json_pack("{s:I}", "since", (json_int_t)since), &fetch->call, err) < 0)
        return -1;
    fetch->from = sbx_call_as_stream(fetch->call);
    *stream = &fetch->from.stream;
    return 0;
}

int sbx_carry_back(struct sbx_session *session, json_t *result, struct sbx_error *err)
{
    if (!sbx_workspace_is_carried(session->folder))
        return 0;
    struct fetch fetch = {session};
    struct sbx_homecoming source = {ask, &fetch, !session->backend->is_posix};
    bool has_come = sbx_workspace_receive(session->folder, &source, result, err) == 0 &&
                    sbx_call_finish(fetch.call, NULL, err) == 0;
    sbx_call_close(&fetch.call);
    return has_come ? 0 : sbx_fail_within(err, "cannot bring back the sandbox's changes");
}

void sbx_carry_back_at_last(struct sbx_session *session)
{
    SBX_AUTO_JSON json_t *status = NULL;
    struct sbx_error err;
    if (sbx_workspace_is_carried(session->folder) &&
        sbx_session_ask(session, "status", json_pack("{s:b}", "ping", true), &status, &err) == 0 &&
        sbx_equal(sbx_json_string(status, "state"), "running"))
        sbx_carry_back(session, NULL, &err);
}

void sbx_carry_back_after_command(struct sbx_session *session, json_t *result)
{
    struct sbx_error err;
    if (sbx_carry_back(session, result, &err) < 0)
        sbx_json_append(result, "notes", sbx_json_format("sbx %s.", err.message));
}
