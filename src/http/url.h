/* The parts of http:// and https:// URLs. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct sbx_authority {
    char host[254]; /* in lower case, without brackets */
    int port;       /* -1 if none was given */
};

/* HOST, HOST:PORT or [IPV6]:PORT, as in a URL, a Host field or --listen. */
bool sbx_parse_authority(const char *text, struct sbx_authority *out);
/* localhost, a name under it, 127.x.x.x or ::1. */
bool sbx_is_loopback_host(const char *host);

struct sbx_url {
    bool is_secure;
    struct sbx_authority at; /* always with a port */
    char authority[264];     /* as it was written */
    char prefix[256];        /* the path, without a final slash */
};

/* Refuses a user, a password, a query and a fragment, without repeating the text. */
int sbx_parse_url(const char *text, struct sbx_url *out, struct sbx_error *err);

/* Undoes %XX. NULL if it is malformed, or gives a NUL or bytes that are not UTF-8. */
char *sbx_url_decode(const char *text, size_t size);
/* Adds the text with %XX for all but letters, digits and -._~ */
void sbx_buf_add_url_encoded(struct sbx_buf *buf, const char *text);
/* The decoded value of the first NAME=VALUE in a query; NULL if absent or malformed. */
char *sbx_query_value(const char *query, const char *name);
