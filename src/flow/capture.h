/* Collects a program's two outputs for a result, in bounded memory. An output that does not fit is
 * cut in the middle, and its first GiB goes to a file. */
#pragma once

#include "sandbox/session.h"

struct sbx_capture {
    const struct sbx_session *session;
    size_t limit;
    struct sbx_captured {
        struct sbx_buf head;
        struct sbx_buf tail;
        uint64_t total;
        char *path;
        struct sbx_stream *file;
    } outputs[2];
    struct sbx_buf last_words; /* the end of both together, also when they are only passed on */
};

#define SBX_AUTO_CAPTURE SBX_AUTO(sbx_capture_free)
struct sbx_capture sbx_capture_new(const struct sbx_context *context,
                                   const struct sbx_session *session);
void sbx_capture_free(struct sbx_capture *capture);

/* Stream 1 is stdout and any other stderr. */
int sbx_capture_add(struct sbx_capture *capture, int stream, const char *data, size_t size,
                    struct sbx_error *err);
/* Sets stdout, stderr and truncated, and stdout_file or stderr_file for one that was cut. */
void sbx_capture_describe(const struct sbx_capture *capture, json_t *result);

/* Likewise for all that a launched program has written so far. */
int sbx_describe_output(const struct sbx_context *context, struct sbx_session *session, int64_t pid,
                        json_t *result, struct sbx_error *err);

/* Keeps the end of an output, to see what a command ran into. */
void sbx_keep_tail(struct sbx_buf *tail, const char *data, size_t size);
