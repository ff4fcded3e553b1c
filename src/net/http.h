/* One HTTP/1 message, read by llhttp and written anew. Nothing that decides where a request goes or
 * where it ends is passed on as it came, so the next server cannot read it otherwise. */
#pragma once

#include "http/message.h"
#include "http/posix/address.h"

/* Where a request to a proxy wants to go. */
int sbx_http_destination(const struct sbx_http *request, struct sbx_endpoint *out,
                         struct sbx_error *err);
/* The head for the server itself; or, with `credentials`, which may be empty, for another proxy. */
void sbx_http_write_request(const struct sbx_http *request, const struct sbx_endpoint *to,
                            const char *credentials, struct sbx_buf *out);
void sbx_http_write_response(const struct sbx_http *response, struct sbx_buf *out);
