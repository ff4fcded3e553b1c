/* Where a server publishes tunnels, and which sandbox has each name there.
 *
 * A name is a file in `folder`. It counts only while its sandbox lives, and the supervisor has the
 * last word on every connection, so nothing needs clearing when a sandbox or the server dies. */
#pragma once

#include "wire/call.h"

struct sbx_gateway {
    char *folder;
    char *domain; /* in lower case */
    const char *scheme;
    int port;               /* of its URLs; -1 for the scheme's own */
    const json_t *reserved; /* the host names that the API has */
};

/* `sensitivity` may be NULL. */
int sbx_check_may_have_tunnels(const char *sensitivity, struct sbx_error *err);
/* One DNS label, in lower case. */
bool sbx_is_subdomain(const char *text);
/* The label, if the host is one below the domain and not the API's; else NULL. */
char *sbx_gateway_subdomain(const struct sbx_gateway *gateway, const char *host);

/* `live` is the sandbox's live folder. SBX_CONFLICT if another has that name. */
int sbx_gateway_claim(const struct sbx_gateway *gateway, const char *subdomain, const char *live,
                      struct sbx_error *err);
void sbx_gateway_release(const struct sbx_gateway *gateway, const char *subdomain,
                         const char *live);

/* Connects to the supervisor that has claimed the name. SBX_NOT_FOUND if there is none. */
int sbx_gateway_connect(const struct sbx_gateway *gateway, const char *subdomain,
                        struct sbx_peer **out, struct sbx_error *err);
