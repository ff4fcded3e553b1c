#include "flow/foreground.h"

#include "base/clock.h"
#include "base/system.h"
#include "base/terminal.h"
#include "flow/exec.h"

enum {
    SIGNAL_TIMEOUT_MS = 5000,
    INTERRUPTS_PASSED_ON = 2, /* in a row; the next one ends the command */
    ROW_MS = 2000,
};

struct attendance {
    struct sbx_session *session;
    int64_t id;
    bool has_terminal;
    int interrupts;
    int64_t last_interrupt;
};

static int write_unchanged(void *user, int stream, const char *data, size_t size,
                           struct sbx_error *err)
{
    (void)user, (void)stream;
    struct sbx_stream *out = sbx_standard_stream(SBX_STDOUT);
    return out->write(out, data, size, err);
}

struct sbx_context sbx_context_with_terminal(const struct sbx_context *context)
{
    struct sbx_context obeying = *context;
    if (context->is_foreground && context->on_output)
        obeying.on_output = write_unchanged;
    return obeying;
}

static json_t *terminal_request(void)
{
    struct sbx_terminal_size size = sbx_terminal_size();
    return json_pack("{s:i, s:i}", "rows", size.rows, "columns", size.columns);
}

static bool pass_signal(void *pointer, int number)
{
    struct attendance *self = pointer;
    if (number == SBX_SIGNAL_INTERRUPT) {
        self->interrupts = sbx_now() - self->last_interrupt < ROW_MS ? self->interrupts + 1 : 1;
        self->last_interrupt = sbx_now();
        if (self->interrupts > INTERRUPTS_PASSED_ON)
            return false;
    }
    bool resizes = number == SBX_SIGNAL_RESIZE;
    if (resizes && !self->has_terminal)
        return true;
    SBX_AUTO_JSON json_t *params =
        resizes ? terminal_request() : json_pack("{s:i}", "signal", number);
    sbx_json_set_int(params, "id", self->id);
    struct sbx_patience patience = {.deadline = sbx_deadline_in(SIGNAL_TIMEOUT_MS)};
    return sbx_peer_ask(self->session->peer, resizes ? "resize" : "signal", params, patience, NULL,
                        NULL) == 0;
}

int sbx_attend_command(const struct sbx_context *context, struct sbx_session *session,
                       json_t *command, struct sbx_capture *capture, json_t **state,
                       struct sbx_error *err)
{
    struct attendance self = {session, (int64_t)(sbx_random() >> 16),
                              sbx_json_bool(command, "terminal")};
    json_object_del(command, "terminal");
    if (self.has_terminal)
        json_object_set_new(command, "terminal", terminal_request());
    if (session->backend->is_posix)
        sbx_json_set_int(command, "id", self.id);
    if (!context->is_foreground)
        return sbx_stream_command(context, session, command, capture, state, err);

    sbx_terminal_set_raw(self.has_terminal);
    sbx_divert_signals(session->backend->is_posix ? pass_signal : NULL, &self);
    int status = sbx_stream_command(context, session, command, capture, state, err);
    sbx_divert_signals(NULL, NULL);
    sbx_terminal_set_raw(false);
    return status;
}
