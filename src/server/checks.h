/* Checks of a request that are functions of their input alone. */
#pragma once

#include "base/json.h"

enum {
    SBX_LARGEST_BODY = 1 << 20,
    SBX_DEEPEST_BODY = 32,
};

/* A web page can reach a server on its visitor's machine under a name of its own (DNS rebinding),
 * or from its own origin. So Host must be an address, localhost or one of `names`, and Origin, if
 * there is one, the same. Either may be NULL. */
int sbx_check_host_and_origin(const json_t *names, const char *host, const char *origin,
                              struct sbx_error *err);

/* The token in an Authorization field, or NULL. */
const char *sbx_bearer_token(const char *field);

/* A JSON object within the limits; no body at all is an empty one. */
int sbx_parse_body(const char *data, size_t size, json_t **out, struct sbx_error *err);

/* Whether it names something below a folder on every system. */
bool sbx_is_plain_relative_path(const char *path);
