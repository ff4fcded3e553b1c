/* No bytes from the other side crash, hang or leak a reader of frames, a server or a caller. */
#include "unit/support.h"

#include <assert.h>

#include "base/clock.h"
#include "base/ipc.h"
#include "wire/peer.h"

/* Chance rarely makes a whole conversation, so this reads the input as a script for one. */
static void add_script_as_frames(struct sbx_stream *to, const uint8_t *data, size_t size)
{
    static const char *const stock[] = {
        "{\"method\":\"m\",\"params\":{}}",
        "{\"result\":{}}",
        "{\"error\":{\"message\":\"m\"}}",
    };
    uint32_t sequence = 0;
    struct sbx_frame frame = {SBX_FRAME_HELLO, 0, 0, 4, (char[4]){SBX_PROTOCOL_VERSION}};
    for (struct sbx_reader script = {data, size}; !script.failed;) {
        sbx_frame_write(to, &sequence, &frame, NULL);
        uint64_t bits = sbx_read_number(&script, 1);
        size_t length = sbx_read_number(&script, 1);
        frame = (struct sbx_frame){SBX_FRAME_HELLO + bits % 8, bits >> 3 & 3, bits >> 5 & 3};
        frame.size = (uint32_t)(bits >> 7 ? strlen(stock[length % SBX_COUNT(stock)]) : length);
        frame.payload = (char *)(bits >> 7 ? stock[length % SBX_COUNT(stock)]
                                           : sbx_read_bytes(&script, length));
    }
}

static void read_frames(struct sbx_stream *from)
{
    uint32_t sequence = 0;
    for (struct sbx_frame frame; sbx_frame_read(from, &sequence, &frame, NULL) > 0;
         free(frame.payload))
        assert(frame.size <= SBX_LARGEST_MESSAGE && frame.stream <= SBX_EVENT_STREAM);
}

static int drain(void *context, struct sbx_call *call, json_t **result, struct sbx_error *err)
{
    (void)context;
    sbx_call_write(call, 0, "x", 1, NULL);
    return sbx_call_finish(call, result, err);
}

static int discard(struct sbx_stream *stream, const void *data, size_t size, struct sbx_error *err)
{
    (void)stream, (void)data, (void)size, (void)err;
    return 0;
}

static void answer_a_caller_with(const struct sbx_buf *bytes)
{
    struct sbx_stream *ends[2];
    struct sbx_peer *peer = NULL;
    struct sbx_call *calls[2] = {0};
    struct sbx_patience patience = {.deadline = SBX_NEVER};
    if (connection_pair(ends, NULL) < 0 || sbx_peer_connect(ends[0], "it", &peer, NULL) < 0)
        abort();
    for (size_t i = 0; i < SBX_COUNT(calls); i++)
        if (sbx_call_start(peer, "m", NULL, patience, &calls[i], NULL) < 0)
            abort();
    ends[1]->write(ends[1], bytes->data, bytes->size, NULL);
    sbx_stream_close(&ends[1]);
    for (size_t i = 0; i < SBX_COUNT(calls); i++) {
        SBX_AUTO_JSON json_t *result = NULL;
        int status = drain(NULL, calls[i], &result, NULL);
        assert(status < 0 || json_is_object(result));
        sbx_call_close(&calls[i]);
    }
    sbx_peer_close(peer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    struct memory_stream wire = memory_stream("", 0);
    if (data[0] & 1)
        add_script_as_frames(&wire.stream, data + 1, size - 1);
    else
        sbx_buf_add(&wire.bytes, data + 1, size - 1);
    wire.stream.write = discard;

    read_frames(&wire.stream);
    wire.position = 0;
    sbx_peer_serve(&wire.stream, drain, NULL, NULL);
    answer_a_caller_with(&wire.bytes);
    sbx_buf_free(&wire.bytes);
    return 0;
}
