#include "cli/console.h"

#include <string.h>

#include "base/clock.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/thread.h"
#include "report/oversight.h"

enum {
    SECOND_MS = 1000,
    LINE_WIDTH = 78,
    TEXT_BYTES = 66
};

static struct {
    struct sbx_mutex mutex;
    struct sbx_condition changed;
    struct sbx_thread *painter;
    struct sbx_buf text;
    bool ended;
} progress;

int sbx_console_write(enum sbx_standard_stream which, const struct sbx_buf *text)
{
    struct sbx_stream *stream = sbx_standard_stream(which);
    return text->failed ? -1 : stream->write(stream, text->data, text->size, NULL);
}

/* With spaces rather than an escape sequence, which an old Windows console would print. */
static void paint_line(const char *text)
{
    SBX_AUTO_BUF struct sbx_buf line = {0};
    sbx_buf_printf(&line, "\r%-*s\r", LINE_WIDTH, text);
    sbx_console_write(SBX_STDERR, &line);
}

static void paint(void *unused)
{
    (void)unused;
    int64_t began = sbx_now();
    bool shown = false;
    SBX_LOCKED(&progress.mutex);
    while (!progress.ended) {
        int64_t seconds = (sbx_now() - began) / SECOND_MS;
        if (seconds > 0) {
            char line[LINE_WIDTH + 32];
            const char *text = sbx_buf_text(&progress.text);
            snprintf(line, sizeof line, "%3lld s  %.*s", (long long)seconds,
                     (int)sbx_utf8_whole(text, SBX_MIN(progress.text.size, TEXT_BYTES)), text);
            paint_line(line);
            shown = true;
        }
        sbx_wait(&progress.changed, &progress.mutex, began + (seconds + 1) * SECOND_MS);
    }
    if (shown)
        paint_line("");
}

void sbx_console_progress(void *user, const char *text)
{
    (void)user;
    SBX_LOCKED(&progress.mutex);
    if (progress.ended || !sbx_is_terminal(SBX_STDERR))
        return;
    sbx_buf_truncate(&progress.text, 0);
    sbx_buf_add_printable(&progress.text, text, strlen(text), "");
    if (!progress.painter)
        sbx_thread_start(paint, NULL, &progress.painter, NULL);
    sbx_wake_all(&progress.changed);
}

void sbx_console_milestone(void *user, const struct sbx_buf *line)
{
    (void)user;
    SBX_LOCKED(&progress.mutex);
    if (progress.painter)
        paint_line("");
    sbx_console_write(SBX_STDERR, line);
}

void sbx_console_end_progress(void)
{
    sbx_lock(&progress.mutex);
    progress.ended = true;
    struct sbx_thread *painter = SBX_TAKE(progress.painter);
    sbx_wake_all(&progress.changed);
    sbx_unlock(&progress.mutex);
    sbx_thread_join(painter);
}

int sbx_console_guest_output(void *user, int stream, const char *data, size_t size,
                             struct sbx_error *err)
{
    (void)user;
    static struct sbx_buf unfinished[2]; /* the start of a character that the next chunk ends */
    enum sbx_standard_stream which = stream == 1 ? SBX_STDOUT : SBX_STDERR;
    struct sbx_stream *out = sbx_standard_stream(which);
    if (!sbx_is_terminal(which))
        return out->write(out, data, size, err);

    struct sbx_buf *bytes = &unfinished[stream != 1];
    sbx_buf_add(bytes, data, size);
    if (bytes->failed)
        return sbx_fail_memory(err);
    size_t whole = sbx_utf8_whole(bytes->data, bytes->size);
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add_printable(&text, bytes->data, whole, "\n\r\t\b");
    memmove(bytes->data, bytes->data + whole, bytes->size - whole);
    sbx_buf_truncate(bytes, bytes->size - whole);
    return out->write(out, text.data, text.size, err);
}

static enum sbx_answer ask_user(void *user, const json_t *approval, struct sbx_cancel *moot)
{
    (void)user;
    static struct sbx_mutex one_at_a_time;
    SBX_AUTO_BUF struct sbx_buf question = {0};
    SBX_AUTO_BUF struct sbx_buf line = {0};
    SBX_LOCKED(&one_at_a_time);
    sbx_console_end_progress();
    sbx_render_question(approval, &question);
    sbx_buf_add_text(&question, "Run it? [y/N] ");
    if (question.failed || moot->requested)
        return SBX_NO_ANSWER;
    if (!sbx_terminal_ask(question.data, moot, &line)) {
        sbx_buf_truncate(&line, 0);
        sbx_buf_add_text(&line, moot->requested ? "That no longer needs an answer.\r\n" : "");
        sbx_console_write(SBX_STDERR, &line);
        return SBX_NO_ANSWER;
    }
    return sbx_matches_one_of(sbx_buf_text(&line), (const char *[]){"y", "yes", NULL}) ? SBX_APPROVE
                                                                                       : SBX_DENY;
}

struct sbx_approver sbx_console_approver(void)
{
    return (struct sbx_approver){sbx_terminal_has_user() ? ask_user : NULL, .name = "terminal"};
}
