/* An HTTP/1.1 client. It follows no redirect, so a token goes only where it was meant to. */
#pragma once

#include "http/connection.h"
#include "http/url.h"

struct sbx_http_request {
    const struct sbx_url *url;
    const char *method;
    const char *target;        /* follows the URL's own path; already encoded */
    const char *token;         /* a bearer token, or NULL */
    const char *const *fields; /* more, as "Name: value"; NULL-terminated, or NULL */
    const char *json;          /* the body, or NULL */
    const char *authorities;   /* https: a PEM file to trust in place of the system's, or NULL */
    size_t largest_body;       /* of the response */
    int64_t deadline;          /* for all of it */
    struct sbx_cancel *cancel;
};

/* Sends the request on a connection of its own, and reads the whole response, whatever its status
 * (`response->parser.status_code`). The response starts zeroed, and is the caller's to free. With
 * `upgraded`, a 101 response leaves its connection there. */
int sbx_http_fetch(const struct sbx_http_request *request, struct sbx_http *response,
                   struct sbx_http_connection **upgraded, struct sbx_error *err);
