#include "flow/exec.h"

#include <errno.h>
#include <string.h>

#include "analysis/missing.h"
#include "base/clock.h"
#include "base/solo.h"
#include "base/text.h"
#include "flow/capture.h"
#include "flow/foreground.h"
#include "policy/windows_dlls.h"
#include "sandbox/clearance.h"

enum {
    CMD_NOT_FOUND = 9009,
    PIPE_SIGNAL = 13
};

/* A read of stdin cannot be interrupted, so the thread may outlive the call. With an input that can
 * be, it does not. */
struct feeder {
    struct sbx_mutex mutex;
    struct sbx_stream *input;
    struct sbx_call *call;     /* NULL once the command is over */
    struct sbx_thread *thread; /* if it is to be joined */
    bool finished;
};

static void feed(void *pointer)
{
    struct feeder *feeder = pointer;
    for (bool more = true; more;) {
        char chunk[65536];
        ptrdiff_t count = feeder->input->read(feeder->input, chunk, sizeof chunk, NULL);
        SBX_LOCKED(&feeder->mutex);
        more = feeder->call && count > 0 &&
               sbx_call_write(feeder->call, 0, chunk, (size_t)count, NULL) == 0;
        if (feeder->call && count <= 0)
            sbx_call_end(feeder->call, 0, NULL);
    }
    sbx_lock(&feeder->mutex);
    feeder->finished = true;
    bool is_last = !feeder->call && !feeder->input->interrupt;
    sbx_unlock(&feeder->mutex);
    if (is_last)
        free(feeder);
}

static int start_feeder(struct sbx_stream *input, struct sbx_call *call, struct feeder **out,
                        struct sbx_error *err)
{
    if (!input)
        return sbx_call_end(call, 0, err);
    SBX_AUTO_FREE struct feeder *feeder = malloc(sizeof *feeder);
    if (!feeder)
        return sbx_fail_memory(err);
    *feeder = (struct feeder){.input = input, .call = call};
    if (sbx_thread_start(feed, feeder, input->interrupt ? &feeder->thread : NULL, err) < 0)
        return -1;
    *out = SBX_TAKE(feeder);
    return 0;
}

static void release_feeder(struct feeder **variable)
{
    struct feeder *feeder = *variable;
    if (!feeder)
        return;
    sbx_call_abandon(feeder->call);
    sbx_lock(&feeder->mutex);
    feeder->call = NULL;
    bool is_last = feeder->finished;
    struct sbx_thread *thread = feeder->thread;
    sbx_unlock(&feeder->mutex);
    if (thread)
        feeder->input->interrupt(feeder->input);
    sbx_thread_join(thread);
    if (is_last || thread)
        free(feeder);
}

static void announce(const struct sbx_context *context, const char *sentence)
{
    if (!context->is_foreground) {
        sbx_progress(context, "%s", sentence);
        return;
    }
    SBX_AUTO_BUF struct sbx_buf line = {0};
    struct sbx_stream *errors = sbx_standard_stream(SBX_STDERR);
    sbx_buf_add_text(&line, "sbx: ");
    sbx_buf_add_printable(&line, sentence, strlen(sentence), "");
    sbx_buf_add_text(&line, sbx_is_terminal(SBX_STDERR) ? "\r\n" : "\n");
    errors->write(errors, line.data, line.size, NULL);
}

static bool is_cleared(const json_t *state)
{
    return json_is_false(json_object_get(json_object_get(state, "gate"), "refused"));
}

bool sbx_describe_risk(const json_t *state, json_t *result)
{
    static const char *const keys[] = {"risk", "risk_reasons", "approval"};
    const json_t *gate = json_object_get(state, "gate");
    for (size_t i = 0; i < SBX_COUNT(keys); i++)
        json_object_set(result, keys[i], json_object_get(gate, keys[i]));
    if (sbx_json_bool(gate, "refused"))
        sbx_json_set_text(result, "ending", "refused");
    return sbx_json_bool(gate, "refused");
}

bool sbx_describe_lost_reader(const json_t *state, json_t *result)
{
    if (!sbx_json_bool(state, "lost_reader"))
        return false;
    sbx_json_set_int(result, "signal", PIPE_SIGNAL);
    sbx_json_set_int(result, "exit_code", SBX_STATUS_SIGNAL + PIPE_SIGNAL);
    return true;
}

static int pass_output(const struct sbx_context *context, const struct sbx_message *message,
                       struct sbx_capture *capture, json_t *state, struct sbx_error *err)
{
    if (capture)
        sbx_keep_tail(&capture->last_words, message->data, message->size);
    errno = 0;
    int status =
        context->on_output
            ? context->on_output(context->user, message->stream, message->data, message->size, err)
            : sbx_capture_add(capture, message->stream, message->data, message->size, err);
    if (status >= 0)
        return 0;
    sbx_json_set_bool(state, "lost_reader", errno == EPIPE);
    return sbx_fail(err, err->code == SBX_CANCELLED ? SBX_CANCELLED : SBX_INTERNAL, "%s",
                    err->message);
}

int sbx_stream_command(const struct sbx_context *context, struct sbx_session *session,
                       json_t *command, struct sbx_capture *capture, json_t **state,
                       struct sbx_error *err)
{
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    SBX_AUTO(release_feeder) struct feeder *feeder = NULL;
    if (context->audience == SBX_FOR_LOCAL)
        sbx_json_set_bool(command, "hears_news", true);
    /* What is typed is for the gate's question until the command may run. */
    bool holds_input = context->is_foreground && context->input && context->approver.ask &&
                       session->approval_timeout;
    if (holds_input)
        sbx_json_set_bool(command, "awaits_gate", true);
    sbx_clearance_prepare(context, command);
    if (sbx_json_give(json_object(), state, err) < 0 ||
        sbx_session_call(session, "exec", json_incref(command), &call, err) < 0 ||
        (!holds_input && start_feeder(context->input, call, &feeder, err) < 0))
        return -1;
    for (struct sbx_message message; sbx_call_next(call, &message, err) == 0;) {
        if (message.kind == SBX_MESSAGE_REPLY)
            return json_object_update(*state, message.json) < 0 ? sbx_fail_memory(err) : 0;
        sbx_solo_leave(); /* writing it out may block */
        if (message.kind == SBX_MESSAGE_EVENT) {
            if (sbx_json_string(message.json, "news"))
                announce(context, sbx_json_text(message.json, "news"));
            sbx_clearance_hear(context, session, call, message.json, *state);
            if (holds_input && !feeder && is_cleared(*state) &&
                start_feeder(context->input, call, &feeder, err) < 0)
                return -1;
            continue;
        }
        if (pass_output(context, &message, capture, *state, err) < 0)
            return -1;
    }
    return -1;
}

static void note_missing_dlls(const json_t *state, const json_t *problems, json_t *result)
{
    size_t index = 0;
    const json_t *problem = NULL;
    json_array_foreach(problems, index, problem) {
        if (!sbx_equal(sbx_json_string(problem, "kind"), "missing_dll") ||
            sbx_json_int(problem, "pid", 0) != sbx_json_int(state, "pid", 0))
            continue;
        const char *provider = sbx_redistributable_for(sbx_json_text(problem, "name"));
        sbx_json_append(
            result, "notes",
            sbx_json_format("%s could not load %s%s%s.", sbx_json_text(problem, "needed_by"),
                            sbx_json_text(problem, "name"), provider ? ", which comes with " : "",
                            provider ? provider : ""));
    }
}

static void note_crashes(const json_t *state, const json_t *problems, json_t *result)
{
    SBX_AUTO_JSON json_t *crashes = sbx_find_crashes(state, problems);
    size_t index = 0;
    json_t *crash = NULL;
    json_array_foreach(crashes, index, crash) {
        SBX_AUTO_BUF struct sbx_buf what = {0};
        sbx_buf_add_crash(&what, crash);
        sbx_json_append(result, "crashes", json_incref(crash));
        sbx_json_append(result, "notes",
                        sbx_json_format("%s crashed: %s.", sbx_json_text(crash, "process"),
                                        sbx_buf_text(&what)));
        /* After a stack overflow, Wine may not end with the exception's code as Windows does. */
        if (sbx_json_int(crash, "pid", 0) == sbx_json_int(state, "pid", 0) &&
            sbx_may_hide_a_death(sbx_json_int(result, "exit_code", -1)))
            sbx_json_set_int(result, "exit_code", strtoll(sbx_json_text(crash, "code"), NULL, 16));
    }
}

static void note_kill(const json_t *kill, json_t *result)
{
    if (!kill)
        return;
    int signal = (int)sbx_json_int(kill, "signal", 0);
    sbx_json_append(
        result, "notes",
        sbx_json_format("The host's signal %d killed %s.", signal, sbx_json_text(kill, "name")));
    if (!sbx_may_hide_a_death(sbx_json_int(result, "exit_code", -1)))
        return;
    sbx_json_set_int(result, "signal", signal);
    sbx_json_set_int(result, "exit_code", SBX_STATUS_SIGNAL + signal);
}

static void note_stub(const struct sbx_backend *backend, const json_t *state, json_t *result)
{
    const char *stub = sbx_find_stub(backend, json_object_get(state, "processes"));
    if (!stub)
        return;
    sbx_json_set_text(result, "stub", stub);
    sbx_json_append(result, "notes",
                    sbx_json_format("On the %s backend, %s is a stub that does nothing, so this "
                                    "command cannot succeed there.",
                                    backend->name, stub));
    if (sbx_json_int(result, "exit_code", -1) == 0)
        sbx_json_set_int(result, "exit_code", SBX_STATUS_NOT_EXECUTABLE);
}

static void describe_end(const struct sbx_backend *backend, const json_t *command,
                         const json_t *state, const json_t *problems, json_t *result)
{
    int64_t code = sbx_json_int(state, "exit_code", -1);
    if (sbx_json_bool(state, "timed_out") || code < 0) {
        sbx_json_set_bool(result, "timed_out", true);
        sbx_json_append(
            result, "notes",
            sbx_json_format("It timed out after %s, and its processes were ended.",
                            sbx_duration_text(sbx_json_int(command, "timeout_ms", 0)).text));
    } else {
        sbx_json_set_int(result, "exit_code",
                         code == CMD_NOT_FOUND && sbx_json_string(command, "line")
                             ? SBX_STATUS_NOT_FOUND
                             : code);
    }
    if (sbx_is_loader_failure(code))
        note_missing_dlls(state, problems, result);
    note_crashes(state, problems, result);
    note_stub(backend, state, result);
}

static void explain(struct sbx_session *session, const json_t *state, const char *output,
                    json_t *result)
{
    SBX_AUTO_JSON json_t *status = NULL;
    if (session->backend->explain_failure && sbx_json_int(result, "exit_code", -1) != 0 &&
        sbx_session_ask(session, "status", NULL, &status, NULL) == 0)
        session->backend->explain_failure(status, state, output, json_object_get(result, "notes"));
}

int sbx_exec(const struct sbx_context *context, struct sbx_session *session, json_t *command,
             json_t **result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *owned = command;
    SBX_AUTO_CAPTURE struct sbx_capture capture = sbx_capture_new(context, session);
    SBX_AUTO_JSON json_t *state = NULL;
    SBX_AUTO_JSON json_t *outcome =
        json_pack("{s:n, s:n, s:b, s:n, s:[], s:[]}", "exit_code", "signal", "timed_out", false,
                  "risk", "crashes", "notes");
    int64_t began = sbx_wall_clock();
    if (sbx_attend_command(context, session, command, &capture, &state, err) == 0) {
        SBX_AUTO_JSON json_t *answer = NULL;
        if (sbx_session_ask(session, "errors", NULL, &answer, err) < 0)
            return -1;
        const json_t *problems = json_object_get(answer, "errors");
        describe_end(session->backend, command, state, problems, outcome);
        note_kill(sbx_find_kill(json_object_get(state, "processes"), problems, began), outcome);
    } else if (err->code == SBX_NOT_FOUND || err->code == SBX_DENIED) {
        sbx_json_set_int(outcome, "exit_code",
                         err->code == SBX_DENIED ? SBX_STATUS_NOT_EXECUTABLE
                                                 : SBX_STATUS_NOT_FOUND);
        sbx_json_append(outcome, "notes",
                        sbx_json_format("%s%s%s", err->message, *err->hint ? "; " : "", err->hint));
        sbx_buf_add_text(&capture.last_words, err->message);
    } else if (!sbx_describe_lost_reader(state, outcome)) {
        return -1;
    }
    json_array_extend(json_object_get(outcome, "notes"), json_object_get(state, "refusals"));
    sbx_describe_risk(state, outcome);
    explain(session, state, sbx_buf_text(&capture.last_words), outcome);
    sbx_capture_describe(&capture, outcome);
    return sbx_json_give(SBX_TAKE(outcome), result, err);
}
