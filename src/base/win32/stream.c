#include "base/win32/win32.h"

enum {
    LARGEST_TRANSFER = 1 << 20
};

struct handle_stream {
    struct sbx_stream stream;
    HANDLE handle;
    HANDLE read_done; /* these three events exist only for an overlapped handle */
    HANDLE write_done;
    HANDLE interrupted;
};

static bool transfer(struct handle_stream *self, bool writing, void *data, size_t size,
                     DWORD *count)
{
    DWORD wanted = (DWORD)SBX_MIN(size, LARGEST_TRANSFER);
    OVERLAPPED state = {.hEvent = writing ? self->write_done : self->read_done};
    OVERLAPPED *overlapped = self->interrupted ? &state : NULL;
    if (overlapped && WaitForSingleObject(self->interrupted, 0) == WAIT_OBJECT_0) {
        SetLastError(ERROR_OPERATION_ABORTED);
        return false;
    }
    if (writing ? WriteFile(self->handle, data, wanted, count, overlapped)
                : ReadFile(self->handle, data, wanted, count, overlapped))
        return true;
    if (!overlapped || GetLastError() != ERROR_IO_PENDING)
        return false;
    HANDLE events[] = {state.hEvent, self->interrupted};
    if (WaitForMultipleObjects(2, events, FALSE, INFINITE) != WAIT_OBJECT_0)
        CancelIoEx(self->handle, overlapped);
    return GetOverlappedResult(self->handle, overlapped, count, TRUE);
}

static ptrdiff_t handle_read(struct sbx_stream *stream, void *data, size_t size,
                             struct sbx_error *err)
{
    struct handle_stream *self = (struct handle_stream *)stream;
    /* From a pipe, no bytes means that the other end wrote none, not that it has closed. A socket,
     * or a Unix pipe under Wine, has a pipe's file type and does end so. */
    for (DWORD count = 0; transfer(self, false, data, size, &count);)
        if (count || !size || !GetNamedPipeInfo(self->handle, NULL, NULL, NULL, NULL))
            return (ptrdiff_t)count;
    DWORD failure = GetLastError();
    bool ended = failure == ERROR_BROKEN_PIPE || failure == ERROR_HANDLE_EOF ||
                 failure == ERROR_OPERATION_ABORTED;
    return ended ? 0 : sbx_fail_os(err, "read");
}

static int handle_write(struct sbx_stream *stream, const void *data, size_t size,
                        struct sbx_error *err)
{
    for (size_t done = 0; done < size;) {
        DWORD count = 0;
        if (!transfer((struct handle_stream *)stream, true, (char *)data + done, size - done,
                      &count))
            return sbx_fail_os(err, "write");
        done += count;
    }
    return 0;
}

static void handle_interrupt(struct sbx_stream *stream)
{
    struct handle_stream *self = (struct handle_stream *)stream;
    if (self->interrupted)
        SetEvent(self->interrupted);
}

static void handle_close(struct sbx_stream *stream)
{
    struct handle_stream *self = (struct handle_stream *)stream;
    sbx_close_handle(&self->handle);
    sbx_close_handle(&self->read_done);
    sbx_close_handle(&self->write_done);
    sbx_close_handle(&self->interrupted);
    free(self);
}

int sbx_stream_from_handle(HANDLE handle, bool overlapped, struct sbx_stream **out,
                           struct sbx_error *err)
{
    struct handle_stream *self = calloc(1, sizeof *self);
    if (!self) {
        CloseHandle(handle);
        return sbx_fail_memory(err);
    }
    self->stream = (struct sbx_stream){handle_read, handle_write, handle_interrupt, handle_close};
    self->handle = handle;
    if (overlapped && (!(self->read_done = CreateEventW(NULL, TRUE, FALSE, NULL)) ||
                       !(self->write_done = CreateEventW(NULL, TRUE, FALSE, NULL)) ||
                       !(self->interrupted = CreateEventW(NULL, TRUE, FALSE, NULL)))) {
        sbx_fail_os(err, "create an event");
        handle_close(&self->stream);
        return -1;
    }
    *out = &self->stream;
    return 0;
}

HANDLE sbx_handle_of_stream(const struct sbx_stream *stream)
{
    return ((const struct handle_stream *)stream)->handle;
}

HANDLE sbx_standard_handle(enum sbx_standard_stream which)
{
    static const DWORD names[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
    return GetStdHandle(names[which]);
}

struct sbx_stream *sbx_standard_stream(enum sbx_standard_stream which)
{
    static struct handle_stream streams[] = {
        [SBX_STDIN] = {{handle_read, handle_write}},
        [SBX_STDOUT] = {{handle_read, handle_write}},
        [SBX_STDERR] = {{handle_read, handle_write}},
    };
    static signed char is_console[3]; /* asked once: 1 or -1 */
    if (!is_console[which])
        is_console[which] = sbx_is_terminal(which) ? 1 : -1;
    if (is_console[which] > 0)
        return sbx_console_stream(which);
    streams[which].handle = sbx_standard_handle(which);
    return &streams[which].stream;
}

bool sbx_is_terminal(enum sbx_standard_stream which)
{
    DWORD mode = 0;
    return GetConsoleMode(sbx_standard_handle(which), &mode);
}

/* NUL cannot be told from other devices. */
bool sbx_is_null(enum sbx_standard_stream which)
{
    (void)which;
    return false;
}
