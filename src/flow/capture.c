#include "flow/capture.h"

#include <string.h>

#include "analysis/output_text.h"
#include "base/text.h"
#include "flow/evidence.h"

enum {
    LAST_WORDS_SIZE = 8192,
    DEFAULT_LIMIT = 1 << 20,
    LARGEST_FILE = 1 << 30
};

static const char *const stream_names[] = {"stdout", "stderr"};
static const char *const file_keys[] = {"stdout_file", "stderr_file"};

struct sbx_capture sbx_capture_new(const struct sbx_context *context,
                                   const struct sbx_session *session)
{
    return (struct sbx_capture){session,
                                context->output_limit ? context->output_limit : DEFAULT_LIMIT};
}

void sbx_capture_free(struct sbx_capture *capture)
{
    for (size_t i = 0; i < SBX_COUNT(capture->outputs); i++) {
        sbx_buf_free(&capture->outputs[i].head);
        sbx_buf_free(&capture->outputs[i].tail);
        sbx_stream_close(&capture->outputs[i].file);
        free(capture->outputs[i].path);
    }
    sbx_buf_free(&capture->last_words);
}

/* All so far is in the head: move it to a file, and its second half to the tail. */
static int start_file(struct sbx_capture *capture, size_t which, struct sbx_error *err)
{
    struct sbx_captured *output = &capture->outputs[which];
    if (sbx_new_evidence_file(capture->session, stream_names[which], "txt", &output->path,
                              &output->file, err) < 0)
        return -1;
    int status = output->file->write(output->file, output->head.data, output->head.size, err);
    size_t kept = sbx_utf8_whole(output->head.data, capture->limit / 2);
    sbx_buf_add(&output->tail, output->head.data + kept, output->head.size - kept);
    sbx_buf_truncate(&output->head, kept);
    return status;
}

int sbx_capture_add(struct sbx_capture *capture, int stream, const char *data, size_t size,
                    struct sbx_error *err)
{
    size_t which = stream != 1;
    struct sbx_captured *output = &capture->outputs[which];
    struct sbx_buf *into = output->file ? &output->tail : &output->head;
    output->total += size;
    sbx_buf_add(into, data, size);
    if (into->failed)
        return sbx_fail_memory(err);
    if (!output->file)
        return output->total > capture->limit ? start_file(capture, which, err) : 0;
    if (into->size > 2 * capture->limit) {
        memmove(into->data, into->data + into->size - capture->limit, capture->limit);
        sbx_buf_truncate(into, capture->limit);
    }
    return output->total <= LARGEST_FILE ? output->file->write(output->file, data, size, err) : 0;
}

static void add_tail(struct sbx_buf *text, const struct sbx_captured *output, size_t most)
{
    size_t skipped =
        sbx_utf8_whole(output->tail.data, output->tail.size - SBX_MIN(output->tail.size, most));
    size_t kept = output->tail.size - skipped;
    sbx_buf_printf(text, "\n[%llu bytes left out]\n",
                   (unsigned long long)(output->total - output->head.size - kept));
    sbx_buf_add_output(text, output->tail.data + skipped, kept);
}

void sbx_capture_describe(const struct sbx_capture *capture, json_t *result)
{
    for (size_t i = 0; i < SBX_COUNT(capture->outputs); i++) {
        const struct sbx_captured *output = &capture->outputs[i];
        SBX_AUTO_BUF struct sbx_buf text = {0};
        sbx_buf_add_output(&text, output->head.data, output->head.size);
        if (output->file) {
            add_tail(&text, output, capture->limit / 2);
            sbx_json_set_text(result, file_keys[i], output->path);
        }
        json_object_set_new(result, stream_names[i], sbx_json_from_bytes(text.data, text.size));
    }
    sbx_json_set_bool(result, "truncated", capture->outputs[0].file || capture->outputs[1].file);
}

int sbx_describe_output(const struct sbx_context *context, struct sbx_session *session, int64_t pid,
                        json_t *result, struct sbx_error *err)
{
    SBX_AUTO_CAPTURE struct sbx_capture capture = sbx_capture_new(context, session);
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    if (sbx_session_call(session, "output", json_pack("{s:I}", "pid", (json_int_t)pid), &call,
                         err) < 0)
        return -1;
    struct sbx_message message = {0};
    while (message.kind != SBX_MESSAGE_REPLY)
        if (sbx_call_next(call, &message, err) < 0 ||
            sbx_capture_add(&capture, message.stream, message.data, message.size, err) < 0)
            return -1;
    sbx_capture_describe(&capture, result);
    if (sbx_json_bool(message.json, "truncated"))
        sbx_json_set_bool(result, "truncated", true);
    return 0;
}

void sbx_keep_tail(struct sbx_buf *tail, const char *data, size_t size)
{
    size_t added = SBX_MIN(size, LAST_WORDS_SIZE);
    size_t kept = SBX_MIN(tail->size, LAST_WORDS_SIZE - added);
    if (kept)
        memmove(tail->data, tail->data + tail->size - kept, kept);
    sbx_buf_truncate(tail, kept);
    sbx_buf_add(tail, data + size - added, added);
}
