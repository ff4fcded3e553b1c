/* Running a command to its end, with its streams passed through. */
#include <string.h>

#include "base/clock.h"
#include "windows/cmd_limits.h"
#include "windows/family.h"
#include "windows/methods.h"

enum {
    KILL_WAIT_MS = 5000,
    LAST_DRAWING_MS = 5000,
    CTRL_C = 3,
    INTERRUPTED_STATUS = 130
};

struct exec {
    struct sbx_call *call;
    struct sbx_stream *input; /* the program's stdin; the feeder closes it, under the mutex */
    struct sbx_mutex mutex;
    struct output *outputs[2];
    HANDLE standard[3];
    bool has_terminal;
    HPCON console;
    struct family *family;
    bool is_interrupted;
    char last_key;
};

static void close_program_ends(struct exec *exec)
{
    for (int i = 0; i < 3; i++)
        sbx_close_handle(&exec->standard[i]);
}

/* Ends whatever still uses it. */
static void close_console(struct exec *exec)
{
    if (exec->console)
        ClosePseudoConsole(SBX_TAKE(exec->console));
}

static void exec_free(struct exec *exec)
{
    close_program_ends(exec);
    close_console(exec);
    sbx_stream_close(&exec->input);
    output_release(exec->outputs[0]);
    output_release(exec->outputs[1]);
}

static int open_console(struct exec *exec, const json_t *wanted, struct sbx_error *err)
{
    COORD size = {(SHORT)SBX_MIN(SBX_MAX(sbx_json_int(wanted, "columns", 0), 1), INT16_MAX),
                  (SHORT)SBX_MIN(SBX_MAX(sbx_json_int(wanted, "rows", 0), 1), INT16_MAX)};
    HRESULT outcome =
        CreatePseudoConsole(size, exec->standard[0], exec->standard[1], 0, &exec->console);
    if (SUCCEEDED(outcome))
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "the sandbox cannot open a terminal (0x%08lX)",
             (unsigned long)outcome);
    return sbx_hint(err, "run the command without -t");
}

static int open_streams(struct exec *exec, const json_t *params, struct sbx_error *err)
{
    HANDLE input = NULL;
    if (sbx_create_pipe(PIPE_ACCESS_OUTBOUND, &input, &exec->standard[0], err) < 0 ||
        sbx_stream_from_handle(input, true, &exec->input, err) < 0 ||
        output_open(exec->call, 1, &exec->outputs[0], &exec->standard[1], err) < 0)
        return -1;
    return exec->has_terminal
               ? open_console(exec, json_object_get(params, "terminal"), err)
               : output_open(exec->call, 2, &exec->outputs[1], &exec->standard[2], err);
}

/* Enter is a carriage return, however piped lines end. */
static bool type_keys(struct exec *exec, const char *data, size_t size)
{
    /* Here Wine's pseudo console would end its programs as if they had succeeded. */
    if (sbx_version_of_wine() && memchr(data, CTRL_C, size)) {
        exec->is_interrupted = true;
        family_kill(exec->family);
        return false;
    }
    SBX_AUTO_BUF struct sbx_buf keys = {0};
    for (size_t i = 0; i < size; exec->last_key = data[i++])
        if (data[i] != '\n' || exec->last_key != '\r')
            sbx_buf_add(&keys, data[i] == '\n' ? "\r" : &data[i], 1);
    return !keys.failed && exec->input->write(exec->input, keys.data, keys.size, NULL) == 0;
}

static bool pass_input(struct exec *exec, const struct sbx_message *message)
{
    return exec->has_terminal
               ? type_keys(exec, message->data, message->size)
               : exec->input->write(exec->input, message->data, message->size, NULL) == 0;
}

static void feed_input(void *pointer)
{
    struct exec *exec = pointer;
    struct sbx_message message = {0};
    while (sbx_call_next(exec->call, &message, NULL) == 0 && message.kind == SBX_MESSAGE_DATA &&
           pass_input(exec, &message))
        continue;
    if (exec->has_terminal) { /* which would end with its pipe: Ctrl-Z says that there is no more */
        if (message.kind == SBX_MESSAGE_END)
            exec->input->write(exec->input, "\x1A\r", 2, NULL);
        return;
    }
    SBX_LOCKED(&exec->mutex);
    sbx_stream_close(&exec->input);
}

static void stop_feeding(struct exec *exec, struct sbx_thread *feeder)
{
    sbx_call_abandon(exec->call);
    sbx_lock(&exec->mutex);
    if (exec->input)
        exec->input->interrupt(exec->input);
    sbx_unlock(&exec->mutex);
    sbx_thread_join(feeder);
}

static void pass_last_output(struct exec *exec)
{
    if (exec->has_terminal) { /* it draws some time after the program has written */
        close_console(exec);
        output_await_end(exec->outputs[0], sbx_deadline_in(LAST_DRAWING_MS));
    }
    for (size_t i = 0; i < SBX_COUNT(exec->outputs) && exec->outputs[i]; i++)
        output_flush(exec->outputs[i]);
}

int guest_exec(struct sbx_call *call, const json_t *params, json_t **result, struct sbx_error *err)
{
    AUTO_COMMAND struct command command = {0};
    SBX_AUTO(exec_free)
    struct exec exec = {.call = call, .has_terminal = json_object_get(params, "terminal")};
    struct family *family = NULL;
    struct sbx_thread *feeder = NULL;
    if (command_from_request(params, &command, err) < 0 ||
        check_cmd_limits(params, &command, err) < 0 || open_streams(&exec, params, err) < 0)
        return -1;
    command.console = exec.console;
    if (family_start(&command, exec.standard, sbx_json_bool(params, "debug"), NULL, &family, err) <
        0)
        return -1;
    close_program_ends(&exec);
    exec.family = family;
    if (sbx_thread_start(feed_input, &exec, &feeder, err) < 0) {
        family_kill(family);
        return -1;
    }

    int64_t deadline = sbx_deadline_in(sbx_json_int(params, "timeout_ms", -1));
    unsigned end = sbx_json_bool(params, "whole_tree") ? FAMILY_ENDED : FAMILY_ROOT_EXITED;
    bool finished = family_wait(family, end, deadline, sbx_call_cancellation(call));
    if (!finished) {
        family_kill(family);
        family_wait(family, FAMILY_ENDED, sbx_deadline_in(KILL_WAIT_MS), NULL);
    }
    pass_last_output(&exec);
    stop_feeding(&exec, feeder);

    json_t *state = family_describe(family, family_root(family));
    sbx_json_set_bool(state, "timed_out", !finished);
    if (exec.is_interrupted)
        sbx_json_set_int(state, "exit_code", INTERRUPTED_STATUS);
    return sbx_json_give(state, result, err);
}
