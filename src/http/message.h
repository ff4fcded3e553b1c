/* One HTTP/1 message, as llhttp reads it in its strict mode. */
#pragma once

#include <llhttp.h>

#include "base/buf.h"
#include "base/error.h"

/* It must not move after sbx_http_init(). */
struct sbx_http {
    llhttp_t parser;
    struct sbx_buf subject; /* a request's target, or a response's reason */
    struct sbx_buf fields;  /* name, NUL, value, NUL, and so on */
    struct sbx_buf body;    /* what has come of it, framed for sending; the reader empties this */
    bool unframes;          /* set this to have the body's own bytes, without chunk marks */
    size_t largest_head;
    size_t head_size;
    bool has_head;
    bool is_complete;
};

#define SBX_AUTO_HTTP SBX_AUTO(sbx_http_free)
void sbx_http_init(struct sbx_http *http, llhttp_type_t type);
void sbx_http_free(struct sbx_http *http);

/* Returns how many bytes it took, or -1. It stops at the head's end, and again at the message's,
 * which may take one more call, with no bytes. */
ptrdiff_t sbx_http_feed(struct sbx_http *http, const char *data, size_t size,
                        struct sbx_error *err);

/* Start from a zeroed one: for (struct sbx_http_field f = {0}; sbx_http_next_field(http, &f);) */
struct sbx_http_field {
    const char *name;
    const char *value;
};
bool sbx_http_next_field(const struct sbx_http *http, struct sbx_http_field *field);
/* The first of that name, in any case, or NULL. */
const char *sbx_http_field(const struct sbx_http *http, const char *name);
/* Whether a field of that name has the word in its comma-separated list, in any case. */
bool sbx_http_lists(const struct sbx_http *http, const char *name, const char *word);
