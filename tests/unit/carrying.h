/* A carried workspace on FOLDER/p, whose guest says whatever a test likes. */
#pragma once

#include "unit/workspaces.h"

#include "wire/cargo.h"
#include "workspace/carried.h"

static inline void send_project(const char *folder)
{
    struct sbx_error err;
    SBX_AUTO_FREE char *project = sbx_path_join(folder, "p");
    SBX_AUTO_FREE char *run = sbx_path_join(folder, "state");
    SBX_AUTO_JSON json_t *policy = json_pack("{s:s}", "workspace", project);
    SBX_AUTO_CARGO struct sbx_cargo *cargo = NULL;
    struct memory_stream sent = memory_stream("", 0);
    assert_ok(sbx_cargo_survey(&(struct sbx_cargo_request){policy, run}, &cargo, &err));
    assert_ok(sbx_cargo_send(cargo, run, &sent.stream, &err));
    sbx_buf_free(&sent.bytes);
}

/* Each line is a record's kind and its path. Every file, and every link's target, is "..". */
static inline void add_cargo(struct sbx_buf *out, const char *lines, size_t size)
{
    for (size_t start = 0, end = 0; start < size; start = end + 1) {
        for (end = start + 1; end < size && lines[end] != '\n';)
            end++;
        sbx_buf_add_char(out, lines[start]);
        sbx_buf_add_number(out, 06644, 2);
        sbx_buf_add_number(out, 1, 8);
        sbx_buf_add_number(out, end - start - 1, 2);
        sbx_buf_add(out, lines + start + 1, end - start - 1);
        if (strchr("flp", lines[start]))
            sbx_buf_add(out, BYTES("\2\0\0\0..\0\0\0\0"));
    }
}

static inline int give_stream(void *stream, int64_t since, struct sbx_stream **out,
                              struct sbx_error *err)
{
    (void)since, (void)err;
    *out = stream;
    return 0;
}

static inline int receive_cargo(const char *folder, const struct sbx_buf *bytes, bool from_windows,
                                json_t *result, struct sbx_error *err)
{
    SBX_AUTO_FREE char *run = sbx_path_join(folder, "state");
    struct memory_stream from = memory_stream(bytes->data, bytes->size);
    int status = sbx_workspace_receive(
        run, &(struct sbx_homecoming){give_stream, &from.stream, from_windows}, result, err);
    sbx_buf_free(&from.bytes);
    return status;
}
