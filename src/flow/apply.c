#include "flow/apply.h"

#include <string.h>

#include "base/fs.h"
#include "base/text.h"
#include "flow/exec.h"
#include "policy/policy.h"
#include "sandbox/audit.h"

enum {
    CONFINED_TIMEOUT_MS = 600000,
    LARGEST_OUTPUT_GIB = 8,
    LONGEST_COMPLAINT = 400
};

struct outputs {
    struct sbx_stream *file;
    uint64_t size;
    struct sbx_buf complaint;
};

static void outputs_close(struct outputs *outputs)
{
    sbx_stream_close(&outputs->file);
    sbx_buf_free(&outputs->complaint);
}

static int take_output(void *pointer, int stream, const char *data, size_t size,
                       struct sbx_error *err)
{
    struct outputs *outputs = pointer;
    if (stream != 1) {
        sbx_buf_add(&outputs->complaint, data,
                    SBX_MIN(size, LONGEST_COMPLAINT - outputs->complaint.size));
        return 0;
    }
    if ((outputs->size += size) > (uint64_t)LARGEST_OUTPUT_GIB << 30)
        return sbx_fail(err, SBX_NO_CAPACITY, "they are over %d GiB", LARGEST_OUTPUT_GIB);
    return outputs->file->write(outputs->file, data, size, err);
}

/* With no network and no secrets, whatever the user's default presets would give. */
static int boot_helper(const struct sbx_context *caller, const json_t *shown,
                       struct sbx_session **out, struct sbx_error *err)
{
    SBX_AUTO_CONFIG struct sbx_config config = sbx_config_copy(caller->config);
    struct sbx_context here = *caller; /* where the repository is */
    const struct sbx_context *context = &here;
    here.config = &config;
    sbx_choose_server(&config, SBX_NO_SERVER);
    SBX_AUTO_JSON json_t *options = json_pack("{s:O, s:s}", "ro", shown, "network", "off");
    SBX_AUTO_JSON json_t *policy = NULL;
    SBX_AUTO_JSON json_t *plan = NULL;
    const struct sbx_backend *backend = NULL;
    static const struct sbx_config no_settings;
    struct sbx_policy_request wanted = {&no_settings, options, .may_loosen = true};
    if (sbx_backend_find_for_commands(NULL, &backend, err) < 0 ||
        sbx_policy_resolve(&wanted, &policy, err) < 0 ||
        sbx_plan_for_commands(context, backend, options, policy, &plan, err) < 0)
        return -1;
    return sbx_session_boot(context, plan, out, err);
}

static int run_in(struct sbx_session *session, const struct sbx_confined_command *command,
                  struct sbx_error *err)
{
    SBX_AUTO(outputs_close) struct outputs outputs = {0};
    SBX_AUTO(sbx_file_unmap) struct sbx_mapping input = {0};
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    if (sbx_file_map(command->input, &input, err) < 0 ||
        sbx_file_open(command->output, SBX_OPEN_REPLACE, &outputs.file, err) < 0 ||
        sbx_session_call(
            session, "exec",
            json_pack("{s:O, s:i}", "argv", command->argv, "timeout_ms", CONFINED_TIMEOUT_MS),
            &call, err) < 0)
        return -1;
    /* If it has stopped reading, its complaint will say more than this failure. */
    if (sbx_call_write(call, 0, input.data, input.size, NULL) == 0)
        sbx_call_end(call, 0, NULL);
    struct sbx_message message = {0};
    while (message.kind != SBX_MESSAGE_REPLY)
        if (sbx_call_next(call, &message, err) < 0 ||
            (message.kind == SBX_MESSAGE_DATA &&
             take_output(&outputs, message.stream, message.data, message.size, err) < 0))
            return -1;
    const char *complaint = sbx_buf_text(&outputs.complaint);
    if (sbx_json_int(message.json, "exit_code", -1) == 0)
        return 0;
    int length = (int)strcspn(complaint, "\n");
    return length ? sbx_fail(err, SBX_FAILED, "%.*s", length, complaint)
                  : sbx_fail(err, SBX_FAILED, "it failed, and did not say why");
}

/* A sandbox of its own: the one that made the changes may have ended, or may lie. */
static int confine(const void *context, const struct sbx_confined_command *command,
                   struct sbx_error *err)
{
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    if (boot_helper(context, command->shown, &session, err) < 0)
        return -1;
    int status = run_in(session, command, err);
    if (sbx_session_stop(session, "its command ended", NULL) == 0)
        sbx_remove_tree(session->folder, NULL);
    return status;
}

/* Counts and no names: a name could hold a secret, which only the supervisor could mask. */
static void record(const char *run, const json_t *result, const struct sbx_error *failure)
{
    static const char *const lists[] = {"applied", "held_back", "dropped", "commits"};
    SBX_AUTO(sbx_audit_close) struct sbx_audit audit = {0};
    json_t *details = json_pack("{s:s*}", "error", failure ? sbx_code_name(failure->code) : NULL);
    for (size_t i = 0; !failure && i < SBX_COUNT(lists); i++)
        sbx_json_set_int(details, lists[i],
                         (int64_t)json_array_size(json_object_get(result, lists[i])));
    sbx_audit_open(&audit, run, NULL);
    sbx_audit_add(&audit, "apply", details, NULL);
}

int sbx_apply(const struct sbx_context *context, const char *run, struct sbx_workspace *workspace,
              struct sbx_apply_request request, json_t *result, struct sbx_error *err)
{
    request.may_release = context->audience == SBX_FOR_LOCAL;
    request.cancel = context->cancel;
    request.confine = confine;
    request.context = context;
    int status = sbx_workspace_apply(workspace, &request, result, err);
    record(run, result, status < 0 ? err : NULL);
    return status;
}
