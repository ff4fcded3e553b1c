/* A client's side of TLS 1.2 or later, by the system's own library, which is loaded when first
 * needed: libcurl, or Schannel on Windows. There is no way to turn verification off. */
#pragma once

#include "http/tcp.h"

/* Takes `tcp`, also on failure, and keeps to its read deadline. The server's certificate must be
 * for `host`, and come from the PEM file `authorities`, or with NULL from one that the system
 * trusts; otherwise this fails with SBX_UNAUTHORIZED. */
int sbx_tls_start(struct sbx_tcp *tcp, const char *host, const char *authorities,
                  struct sbx_cancel *cancel, struct sbx_tcp **out, struct sbx_error *err);

/* For the two implementations: a connection that lies over another, and ends as that does. */
struct sbx_tls {
    struct sbx_tcp tcp;
    struct sbx_tcp *below;
};
/* Each also has its own read, write and close, and shakes hands while `cancel` is watched. */
int sbx_tls_new(struct sbx_tls **out, struct sbx_error *err);
int sbx_tls_shake_hands(struct sbx_tls *tls, const char *host, const char *authorities,
                        struct sbx_error *err);
