/* A command in a POSIX guest, and how it ended. */
#include <string.h>

#include "base/clock.h"
#include "base/system.h"
#include "base/text.h"
#include "flow/denials.h"
#include "flow/exec.h"
#include "flow/foreground.h"

enum {
    KILL_SIGNAL = 9,
    LAST_SIGNAL = 64,
};

/* Linux's, whatever the host. */
static const char *const signal_names[] = {
    [1] = "SIGHUP",   [2] = "SIGINT",   [3] = "SIGQUIT",  [4] = "SIGILL",   [5] = "SIGTRAP",
    [6] = "SIGABRT",  [7] = "SIGBUS",   [8] = "SIGFPE",   [9] = "SIGKILL",  [10] = "SIGUSR1",
    [11] = "SIGSEGV", [12] = "SIGUSR2", [13] = "SIGPIPE", [14] = "SIGALRM", [15] = "SIGTERM",
    [24] = "SIGXCPU", [25] = "SIGXFSZ", [31] = "SIGSYS",
};

struct running {
    const struct sbx_context *context;
    struct sbx_session *session;
    struct sbx_capture capture;
    struct sbx_buf tails[2]; /* of its outputs, to see what it ran into */
};

static void running_free(struct running *self)
{
    sbx_capture_free(&self->capture);
    sbx_buf_free(&self->tails[0]);
    sbx_buf_free(&self->tails[1]);
}

static int take_output(void *pointer, int stream, const char *data, size_t size,
                       struct sbx_error *err)
{
    struct running *self = pointer;
    const struct sbx_context *context = self->context;
    sbx_keep_tail(&self->tails[stream != 1], data, size);
    if (!context->on_output)
        return sbx_capture_add(&self->capture, stream, data, size, err);
    return context->on_output(context->user, stream, data, size, err);
}

static void pass_progress(void *pointer, const char *text)
{
    const struct sbx_context *context = ((struct running *)pointer)->context;
    context->on_progress(context->user, text);
}

static int run(struct running *self, json_t *command, json_t **state, struct sbx_error *err)
{
    struct sbx_context listening = *self->context;
    listening.on_output = take_output;
    listening.on_progress = self->context->on_progress ? pass_progress : NULL;
    listening.user = self;
    sbx_json_set_bool(command, "passes_through", self->context->on_output);
    sbx_json_set_bool(command, "no_input", !self->context->input);
    return sbx_attend_command(&listening, self->session, command, NULL, state, err);
}

static void end_as(json_t *result, const char *ending, int64_t exit_code)
{
    sbx_json_set_text(result, "ending", ending);
    sbx_json_set_int(result, "exit_code", exit_code);
}

static void describe_signal(const json_t *state, json_t *result)
{
    int64_t number = SBX_MIN(SBX_MAX(sbx_json_int(state, "signal", 0), 1), LAST_SIGNAL);
    const char *name = number < (int64_t)SBX_COUNT(signal_names) ? signal_names[number] : NULL;
    end_as(result, "signal", SBX_STATUS_SIGNAL + number);
    sbx_json_set_int(result, "signal", number);
    if (number == KILL_SIGNAL && sbx_json_bool(state, "out_of_memory"))
        sbx_json_set_text(result, "ending", "out_of_memory");
    else if (number != SBX_SIGNAL_INTERRUPT)
        sbx_json_append(result, "notes",
                        sbx_json_format("Signal %d%s%s%s ended it.", (int)number, name ? " (" : "",
                                        name ? name : "", name ? ")" : ""));
}

static void describe_end(const json_t *command, const json_t *state, json_t *result)
{
    int64_t code = sbx_json_int(state, "exit_code", -1);
    sbx_json_set_bool(result, "out_of_memory", sbx_json_bool(state, "out_of_memory"));
    if (sbx_json_bool(state, "timed_out")) {
        sbx_json_set_text(result, "ending", "timeout");
        sbx_json_set_bool(result, "timed_out", true);
        sbx_json_append(
            result, "notes",
            sbx_json_format("It timed out after %s, and its processes were ended; --timeout gives "
                            "it longer.",
                            sbx_duration_text(sbx_json_int(command, "timeout_ms", 0)).text));
    } else if (code >= 0) {
        /* A shell reports a child that was killed by exiting like this. */
        bool starved =
            code == SBX_STATUS_SIGNAL + KILL_SIGNAL && sbx_json_bool(state, "out_of_memory");
        end_as(result, starved ? "out_of_memory" : "exited", code);
    } else {
        describe_signal(state, result);
    }
}

/* The policy is only asked for when something went wrong, so success costs no second call. */
static void explain(struct running *self, const json_t *state, json_t *result)
{
    SBX_AUTO_JSON json_t *status = NULL;
    bool failed = sbx_json_int(result, "exit_code", -1) != 0;
    if ((!failed && !sbx_json_bool(state, "out_of_memory")) ||
        sbx_session_ask(self->session, "status", NULL, &status, NULL) < 0)
        return;
    struct sbx_buf *output = &self->tails[1];
    sbx_buf_add_char(output, '\n');
    sbx_buf_add(output, self->tails[0].data, self->tails[0].size);
    struct sbx_failure failure = {status, state, output->data, failed ? output->size : 0,
                                  self->context->audience == SBX_FOR_LOCAL};
    sbx_explain_denials(&failure, json_object_get(result, "notes"));
}

int sbx_exec_posix(const struct sbx_context *context, struct sbx_session *session, json_t *command,
                   json_t **result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *owned = command;
    SBX_AUTO(running_free)
    struct running self = {context, session, .capture = sbx_capture_new(context, session)};
    SBX_AUTO_JSON json_t *state = NULL;
    SBX_AUTO_JSON json_t *outcome =
        json_pack("{s:n, s:n, s:n, s:b, s:b, s:n, s:[]}", "ending", "exit_code", "signal",
                  "timed_out", false, "out_of_memory", false, "risk", "notes");
    if (run(&self, command, &state, err) == 0) {
        describe_end(command, state, outcome);
    } else if (sbx_describe_lost_reader(state, outcome)) {
        sbx_json_set_text(outcome, "ending", "signal");
    } else if (err->code == SBX_NOT_FOUND || err->code == SBX_DENIED) {
        bool is_there = err->code == SBX_DENIED;
        end_as(outcome, is_there ? "not_executable" : "not_found",
               is_there ? SBX_STATUS_NOT_EXECUTABLE : SBX_STATUS_NOT_FOUND);
        sbx_json_append(outcome, "notes",
                        sbx_json_format("%s%s%s", err->message, *err->hint ? "; " : "", err->hint));
        sbx_buf_add_text(&self.tails[1], err->message);
    } else {
        return -1;
    }
    json_array_extend(json_object_get(outcome, "notes"), json_object_get(state, "refusals"));
    if (!sbx_describe_risk(state, outcome))
        explain(&self, state, outcome);
    sbx_capture_describe(&self.capture, outcome);
    return sbx_json_give(SBX_TAKE(outcome), result, err);
}
