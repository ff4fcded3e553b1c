/* TCP connections as streams whose waits can have limits. */
#pragma once

#include "base/cancel.h"
#include "base/stream.h"

/* A wait that runs out fails with SBX_TIMEOUT. After a read's, the connection is still good. */
struct sbx_tcp {
    struct sbx_stream stream;
    int64_t read_deadline;  /* the reader's to set; SBX_NEVER at first */
    int64_t write_patience; /* how long a write may get nowhere; likewise */
    /* Tells the other side that no more will be written. */
    void (*finish)(struct sbx_tcp *tcp);
    /* Without waiting or taking anything: whether the other side has closed or half closed. */
    bool (*has_hung_up)(struct sbx_tcp *tcp);
    char peer[48]; /* an accepted connection's address, without its port */
};

#define SBX_AUTO_TCP SBX_AUTO(sbx_tcp_close)

static inline void sbx_tcp_close(struct sbx_tcp **tcp)
{
    if (*tcp)
        (*tcp)->stream.close(&(*tcp)->stream);
    *tcp = NULL;
}

/* `host` is a name or an address, without brackets. `cancel` applies only to the connecting. */
int sbx_tcp_connect(const char *host, int port, int64_t deadline, struct sbx_cancel *cancel,
                    struct sbx_tcp **out, struct sbx_error *err);

struct sbx_tcp_listener;

/* On the host's first address. With *port 0, sets it to a free one. */
int sbx_tcp_listen(const char *host, int *port, struct sbx_tcp_listener **out,
                   struct sbx_error *err);
/* Waits for the next client. Fails with SBX_CANCELLED after an interrupt. */
int sbx_tcp_accept(struct sbx_tcp_listener *listener, struct sbx_tcp **out, struct sbx_error *err);
void sbx_tcp_listener_interrupt(struct sbx_tcp_listener *listener);
/* Accepts NULL. */
void sbx_tcp_listener_close(struct sbx_tcp_listener *listener);
