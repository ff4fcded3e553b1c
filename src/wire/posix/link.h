/* A byte stream that outlives its transport, with nothing lost or repeated.
 *
 * Each record says how many bytes its sender has received in all, and may bring more. What has not
 * been confirmed is kept, and sent again over the next transport. Empty records are a heartbeat. */
#pragma once

#include "base/error.h"

/* Starts as SBX_NO_LINK. */
struct sbx_link {
    int near;      /* our end of the socket that its user reads and writes */
    char *backlog; /* a ring of the bytes from `confirmed` to `taken` */
    uint64_t confirmed;
    uint64_t taken;
    uint64_t received;
    int64_t last_heard;
};
#define SBX_NO_LINK ((struct sbx_link){.near = -1})

/* Returns the user's end. */
int sbx_link_open(struct sbx_link *link, struct sbx_error *err);
void sbx_link_close(struct sbx_link *link);

struct sbx_transport {
    int in; /* both are made non-blocking */
    int out;
    int stop;         /* becomes readable when it is to be given up; may be -1 */
    int64_t patience; /* with silence */
};

enum sbx_link_state {
    SBX_LINK_BROKEN, /* another transport can take over */
    SBX_LINK_OVER,   /* a user has closed its end, or the other side makes no sense */
};

/* Carries bytes until it cannot. SIGPIPE must be ignored or blocked. */
enum sbx_link_state sbx_link_run(struct sbx_link *link, struct sbx_transport transport);
