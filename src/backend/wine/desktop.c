#include "backend/wine/desktop.h"

#include <sys/socket.h>
#include <unistd.h>

#include "backend/wine/messages.h"
#include "backend/wine/powershell.h"
#include "base/clock.h"
#include "base/posix/fd.h"
#include "base/system.h"
#include "base/text.h"

enum {
    DISPLAY_TIMEOUT_MS = 60000,
    CATCH_UP_TIMEOUT_MS = 30000,
    LAST_WORDS_TIMEOUT_MS = 2000,
};

#define CAUGHT_UP "sbx-wine-init: caught up with "

json_t *sbx_wine_desktop_command(const struct sbx_spec *spec, const char *loader,
                                 bool has_powershell)
{
    const char *channels = spec->traced ? SBX_WINE_PROBLEM_CHANNELS "," SBX_WINE_TRACE_CHANNELS
                                        : SBX_WINE_PROBLEM_CHANNELS;
    /* Input never comes through X, so each process need not parse its compose table. */
    json_t *variables =
        json_pack("{s:s, s:s, s:s, s:s}", "WINEPREFIX", SBX_WINE_PREFIX, "WINEDEBUG", channels,
                  "DISPLAY", ":0", "XCOMPOSEFILE", "/dev/null");
    if (has_powershell)
        json_object_update_new(variables, sbx_wine_powershell_variables());
    return json_pack("{s:[sssssssssssssss], s:o, s:s}", "argv", "sbx/sbx-wine-init", loader, "Xvfb",
                     ":0", "-screen", "0", "1280x800x24", "-displayfd", "3", "-nolisten", "tcp",
                     "-noreset", "-nocursor", spec->gpu ? "+extension" : "-extension", "GLX", "env",
                     variables, "cwd", SBX_WINE_DRIVE_C);
}

json_t *sbx_wine_desktop_screen(void)
{
    return json_pack("{s:i, s:i}", "width", 1280, "height", 800);
}

/* The mutex is held, here and in the next. */
static void on_traced(void *context, json_t *event)
{
    struct sbx_wine_desktop *self = context;
    SBX_AUTO_JSON json_t *entry = json_deep_copy(event);
    if (sbx_activity_add(&self->activity, event))
        self->audit(self->audit_log, "traced", SBX_TAKE(entry));
}

static void on_log_line(void *context, const char *line)
{
    struct sbx_wine_desktop *self = context;
    if (sbx_equal(line, self->awaited)) {
        *self->awaited = '\0';
        sbx_wake_all(&self->changed);
    } else if (!self->trace.on_event ||
               !sbx_wine_trace_line(&self->trace, line, sbx_wall_clock())) {
        sbx_wine_read_line(line, self->problems);
    }
}

void sbx_wine_desktop_init(struct sbx_wine_desktop *self, const struct sbx_boot *boot)
{
    *self = (struct sbx_wine_desktop){.init = -1,
                                      .audit = boot->audit,
                                      .audit_log = boot->log,
                                      .log = {-1, on_log_line, self, .not_for_tail = CAUGHT_UP},
                                      .problems = json_array(),
                                      .trace = {boot->spec->traced ? on_traced : NULL, self}};
}

/* The mutex is held. */
static void read_log(struct sbx_wine_desktop *self)
{
    if (self->has_log_ended || sbx_log_read(&self->log))
        return;
    self->has_log_ended = true;
    shutdown(self->log.fd, SHUT_WR); /* a pod's is a socket, whose end ends the channel too */
    sbx_wake_all(&self->changed);
}

static void follow_log(void *context)
{
    struct sbx_wine_desktop *self = context;
    for (bool open = true; open && sbx_wait_readable(self->log.fd, SBX_NEVER);) {
        SBX_LOCKED(&self->mutex);
        read_log(self);
        open = !self->has_log_ended;
    }
}

int sbx_wine_desktop_watch(struct sbx_wine_desktop *self, struct sbx_error *err)
{
    return sbx_thread_start(follow_log, self, &self->log_reader, err);
}

/* The init answers in the log itself, so nothing written earlier can still be on its way. The
 * mutex is held. */
static bool catch_up(struct sbx_wine_desktop *self, int64_t timeout)
{
    int64_t deadline = sbx_deadline_in(timeout);
    uint32_t number = (uint32_t)sbx_random();
    snprintf(self->awaited, sizeof self->awaited, CAUGHT_UP "%u", number);
    send(self->init, &number, sizeof number, MSG_NOSIGNAL | MSG_DONTWAIT);
    while (*self->awaited && self->log_reader && !self->has_log_ended)
        if (!sbx_wait(&self->changed, &self->mutex, deadline))
            return false;
    return true;
}

int sbx_wine_desktop_catch_up(struct sbx_wine_desktop *self, struct sbx_error *err)
{
    SBX_LOCKED(&self->mutex);
    if (!catch_up(self, CATCH_UP_TIMEOUT_MS))
        return sbx_fail(err, SBX_TIMEOUT, "timed out waiting for the rest of Wine's log");
    return self->has_log_ended ? sbx_fail(err, SBX_INTERNAL, "the sandbox's desktop has ended") : 0;
}

int sbx_wine_desktop_add_problems(struct sbx_wine_desktop *self, json_t *problems,
                                  struct sbx_error *err)
{
    if (sbx_wine_desktop_catch_up(self, err) < 0)
        return -1;
    SBX_LOCKED(&self->mutex);
    SBX_AUTO_JSON json_t *copy = json_deep_copy(self->problems);
    json_array_extend(problems, copy);
    return 0;
}

void sbx_wine_desktop_add_activity(struct sbx_wine_desktop *self, json_t *record)
{
    SBX_LOCKED(&self->mutex);
    if (self->trace.on_event && !catch_up(self, CATCH_UP_TIMEOUT_MS))
        sbx_json_append(record, "gaps", json_string("the end of Wine's trace did not arrive"));
    sbx_activity_copy(&self->activity, record);
    sbx_wine_trace_add_unfinished(&self->trace, record);
}

void sbx_wine_desktop_add_last_words(struct sbx_wine_desktop *self, struct sbx_buf *out)
{
    SBX_LOCKED(&self->mutex);
    catch_up(self, LAST_WORDS_TIMEOUT_MS);
    sbx_buf_add_text(out, sbx_log_tail(&self->log));
}

int sbx_wine_desktop_await_display(struct sbx_wine_desktop *self, struct sbx_error *err)
{
    /* All of the line: the X server dies if it cannot finish writing it. */
    int64_t deadline = sbx_deadline_in(DISPLAY_TIMEOUT_MS);
    for (char c = 0; sbx_wait_readable(self->init, deadline) && read(self->init, &c, 1) == 1;)
        if (c == '\n')
            return 0;
    SBX_AUTO_BUF struct sbx_buf words = {0};
    sbx_wine_desktop_add_last_words(self, &words);
    return sbx_fail(err, SBX_INTERNAL, "the sandbox's desktop did not start: %s",
                    sbx_buf_text(&words));
}

void sbx_wine_desktop_free(struct sbx_wine_desktop *self)
{
    sbx_thread_join(self->log_reader);
    sbx_log_close(&self->log);
    sbx_close_fd(&self->init);
    json_decref(self->problems);
    sbx_wine_trace_free(&self->trace);
    sbx_activity_free(&self->activity);
}
