#include "windows/output.h"

#include <string.h>

#include "base/clock.h"

enum {
    CHUNK = 65536,
    MOST_IN_FLIGHT = 4 * CHUNK, /* more than the pipe and a pending read can hold together */
    MOST_KEPT = 16 << 20,
};

struct output {
    HANDLE pipe;
    HANDLE read_done;
    HANDLE flush_wanted;
    int stream;

    struct sbx_mutex mutex;
    struct sbx_condition changed;
    struct sbx_call *call;
    struct sbx_buf kept;
    uint64_t total;
    uint64_t flushes_wanted;
    uint64_t flushes_done;
    bool ended;
    bool released;
};

static void destroy(struct output *output)
{
    sbx_close_handle(&output->pipe);
    sbx_close_handle(&output->read_done);
    sbx_close_handle(&output->flush_wanted);
    sbx_buf_free(&output->kept);
    free(output);
}

static void deliver(struct output *output, const char *data, size_t size)
{
    SBX_LOCKED(&output->mutex);
    output->total += size;
    if (output->released)
        return;
    if (output->call) {
        sbx_call_write(output->call, output->stream, data, size, NULL);
        return;
    }
    /* The end of a flood says more than its start. */
    struct sbx_buf *kept = &output->kept;
    if (kept->size + size > MOST_KEPT) {
        memmove(kept->data, kept->data + kept->size / 2, kept->size - kept->size / 2);
        sbx_buf_truncate(kept, kept->size - kept->size / 2);
    }
    sbx_buf_add(kept, data, size);
}

/* Bytes read; 0 if the pipe is empty and a flush waits; -1 at its end. */
static int read_chunk(struct output *output, char *chunk, bool flushing)
{
    OVERLAPPED state = {.hEvent = output->read_done};
    if (!ReadFile(output->pipe, chunk, CHUNK, NULL, &state)) {
        if (GetLastError() != ERROR_IO_PENDING)
            return -1;
        HANDLE events[] = {output->read_done, output->flush_wanted};
        if (flushing || WaitForMultipleObjects(2, events, FALSE, INFINITE) != WAIT_OBJECT_0)
            CancelIoEx(output->pipe, &state);
    }
    DWORD count = 0;
    if (!GetOverlappedResult(output->pipe, &state, &count, TRUE))
        return GetLastError() == ERROR_OPERATION_ABORTED ? 0 : -1;
    /* A program can write nothing, and that says nothing about what follows. */
    return count || !flushing ? (int)count : read_chunk(output, chunk, flushing);
}

static void pump(void *pointer)
{
    struct output *output = pointer;
    char chunk[CHUNK];
    for (int count = 0; count >= 0;) {
        sbx_lock(&output->mutex);
        uint64_t wanted = output->flushes_wanted;
        bool flushing = wanted > output->flushes_done;
        sbx_unlock(&output->mutex);

        int passed = 0;
        do {
            count = read_chunk(output, chunk, flushing);
            if (count > 0)
                deliver(output, chunk, (size_t)count);
        } while (flushing && count > 0 && (passed += count) < MOST_IN_FLIGHT);

        SBX_LOCKED(&output->mutex);
        output->flushes_done = wanted;
        sbx_wake_all(&output->changed);
    }
    sbx_lock(&output->mutex);
    output->ended = true;
    bool released = output->released;
    sbx_wake_all(&output->changed);
    sbx_unlock(&output->mutex);
    if (released)
        destroy(output);
}

int output_open(struct sbx_call *call, int stream, struct output **out, HANDLE *theirs,
                struct sbx_error *err)
{
    struct output *output = calloc(1, sizeof *output);
    if (!output)
        return sbx_fail_memory(err);
    output->call = call;
    output->stream = stream;
    output->read_done = CreateEventW(NULL, TRUE, FALSE, NULL);
    output->flush_wanted = CreateEventW(NULL, FALSE, FALSE, NULL);
    if (sbx_create_pipe(PIPE_ACCESS_INBOUND, &output->pipe, theirs, err) < 0 ||
        sbx_thread_start(pump, output, NULL, err) < 0) {
        destroy(output);
        return -1;
    }
    *out = output;
    return 0;
}

void output_flush(struct output *output)
{
    SBX_LOCKED(&output->mutex);
    uint64_t ticket = ++output->flushes_wanted;
    SetEvent(output->flush_wanted);
    while (!output->ended && output->flushes_done < ticket)
        sbx_wait(&output->changed, &output->mutex, SBX_NEVER);
}

void output_await_end(struct output *output, int64_t deadline)
{
    SBX_LOCKED(&output->mutex);
    while (!output->ended && sbx_wait(&output->changed, &output->mutex, deadline))
        continue;
}

uint64_t output_copy(struct output *output, struct sbx_buf *out)
{
    SBX_LOCKED(&output->mutex);
    sbx_buf_add(out, sbx_buf_text(&output->kept), output->kept.size);
    return output->total;
}

void output_release(struct output *output)
{
    if (!output)
        return;
    sbx_lock(&output->mutex);
    output->released = true;
    bool ended = output->ended;
    sbx_unlock(&output->mutex);
    if (ended)
        destroy(output);
}
