#include "http/tls.h"

static void tls_interrupt(struct sbx_stream *stream)
{
    struct sbx_stream *below = &((struct sbx_tls *)stream)->below->stream;
    below->interrupt(below);
}

static void tls_finish(struct sbx_tcp *tcp)
{
    struct sbx_tcp *below = ((struct sbx_tls *)tcp)->below;
    below->finish(below);
}

static bool tls_has_hung_up(struct sbx_tcp *tcp)
{
    struct sbx_tcp *below = ((struct sbx_tls *)tcp)->below;
    return below->has_hung_up(below);
}

static void wake(void *stream)
{
    tls_interrupt(stream);
}

int sbx_tls_start(struct sbx_tcp *tcp, const char *host, const char *authorities,
                  struct sbx_cancel *cancel, struct sbx_tcp **out, struct sbx_error *err)
{
    struct sbx_tls *tls = NULL;
    if (sbx_tls_new(&tls, err) < 0) {
        sbx_tcp_close(&tcp);
        return -1;
    }
    SBX_AUTO_TCP struct sbx_tcp *secure = &tls->tcp;
    tls->below = tcp;
    secure->stream.interrupt = tls_interrupt;
    secure->read_deadline = tcp->read_deadline;
    secure->write_patience = tcp->write_patience;
    secure->finish = tls_finish;
    secure->has_hung_up = tls_has_hung_up;

    struct sbx_cancel_watch watch = {wake, &secure->stream};
    sbx_cancel_watch(cancel, &watch);
    int status =
        sbx_cancel_check(cancel, err) < 0 ? -1 : sbx_tls_shake_hands(tls, host, authorities, err);
    sbx_cancel_unwatch(cancel, &watch);
    if (sbx_cancel_check(cancel, err) < 0 || status < 0)
        return -1;
    *out = SBX_TAKE(secure);
    return 0;
}
