#include "unit/support.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "sandbox/audit.h"

enum {
    ROUNDS = 20
};

/* A file at which other threads have time to line up for the log. */
struct slow_file {
    struct sbx_stream stream;
    atomic_bool is_closed;
    bool ends_with_stopped;
};

static int write_slowly(struct sbx_stream *stream, const void *data, size_t size,
                        struct sbx_error *err)
{
    (void)err;
    SBX_AUTO_JSON json_t *line = json_loadb(data, size, 0, NULL);
    ((struct slow_file *)stream)->ends_with_stopped =
        strcmp(sbx_json_text(line, "event"), "stopped") == 0;
    sbx_sleep(1);
    return 0;
}

static void note_close(struct sbx_stream *stream)
{
    ((struct slow_file *)stream)->is_closed = true;
}

struct log {
    struct sbx_audit audit;
    struct slow_file file;
};

static void keep_adding(void *pointer)
{
    struct log *log = pointer;
    while (!log->file.is_closed) {
        sbx_audit_add(&log->audit, "step", NULL, NULL);
        sbx_sleep(1);
    }
}

static void nothing_follows_stopped(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct sbx_error err;
        struct log log = {.file.stream = {.write = write_slowly, .close = note_close}};
        struct sbx_thread *thread = NULL;
        log.audit.file = &log.file.stream;
        assert_ok(sbx_thread_start(keep_adding, &log, &thread, &err));
        sbx_audit_await(&log.audit, 0, SBX_NEVER);
        sbx_audit_end(&log.audit, "it is over");
        sbx_thread_join(thread);
        assert_true(log.file.ends_with_stopped);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_follows_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
