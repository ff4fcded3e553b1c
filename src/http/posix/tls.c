/* libcurl is only asked to shake hands on our socket, and then to encrypt and decrypt. */
#include "http/tls.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "http/posix/sockets.h"

struct session {
    struct sbx_tls tls;
    struct sbx_mutex mutex; /* the handle is for one thread at a time */
    CURL *handle;
    char complaint[CURL_ERROR_SIZE];
};

static struct {
    __typeof__(curl_global_init) *global_init;
    __typeof__(curl_easy_init) *easy_init;
    __typeof__(curl_easy_setopt) *easy_setopt;
    __typeof__(curl_easy_perform) *easy_perform;
    __typeof__(curl_easy_recv) *easy_recv;
    __typeof__(curl_easy_send) *easy_send;
    __typeof__(curl_easy_strerror) *easy_strerror;
    __typeof__(curl_easy_cleanup) *easy_cleanup;
    bool is_ready;
} curl;

#define FIND(library, name) (curl.name = (__typeof__(curl.name))dlsym(library, "curl_" #name))

static void load(void)
{
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
    if (!library)
        library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY);
    curl.is_ready = library && FIND(library, global_init) && FIND(library, easy_init) &&
                    FIND(library, easy_setopt) && FIND(library, easy_perform) &&
                    FIND(library, easy_recv) && FIND(library, easy_send) &&
                    FIND(library, easy_strerror) && FIND(library, easy_cleanup) &&
                    curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

/* After an attempt that did not succeed: 0 if it is worth another, now that the socket is ready. */
static int await_socket(struct session *self, CURLcode outcome, short events, int64_t deadline,
                        struct sbx_error *err)
{
    const char *action = events == POLLIN ? "read" : "write";
    if (outcome != CURLE_AGAIN)
        return sbx_fail(err, SBX_INTERNAL, "cannot %s: %s", action, curl.easy_strerror(outcome));
    errno = EAGAIN;
    return sbx_may_retry(sbx_socket_of(self->tls.below), events, deadline)
               ? 0
               : sbx_fail(err, SBX_TIMEOUT, "cannot %s: timed out", action);
}

static ptrdiff_t tls_read(struct sbx_stream *stream, void *data, size_t size, struct sbx_error *err)
{
    struct session *self = (struct session *)stream;
    while (sbx_time_left(self->tls.tcp.read_deadline)) {
        size_t count = 0;
        sbx_lock(&self->mutex);
        CURLcode outcome = curl.easy_recv(self->handle, data, size, &count);
        sbx_unlock(&self->mutex);
        if (outcome == CURLE_OK)
            return (ptrdiff_t)count;
        if (await_socket(self, outcome, POLLIN, self->tls.tcp.read_deadline, err) < 0)
            return -1;
    }
    return sbx_fail(err, SBX_TIMEOUT, "cannot read: timed out");
}

static int tls_write(struct sbx_stream *stream, const void *data, size_t size,
                     struct sbx_error *err)
{
    struct session *self = (struct session *)stream;
    for (size_t done = 0; done < size;) {
        size_t count = 0;
        sbx_lock(&self->mutex);
        CURLcode outcome =
            curl.easy_send(self->handle, (const char *)data + done, size - done, &count);
        sbx_unlock(&self->mutex);
        if (outcome == CURLE_OK)
            done += count;
        else if (await_socket(self, outcome, POLLOUT, sbx_deadline_in(self->tls.tcp.write_patience),
                              err) < 0)
            return -1;
    }
    return 0;
}

static void tls_close(struct sbx_stream *stream)
{
    struct session *self = (struct session *)stream;
    if (self->handle)
        curl.easy_cleanup(self->handle);
    sbx_tcp_close(&self->tls.below);
    free(self);
}

int sbx_tls_new(struct sbx_tls **out, struct sbx_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!curl.is_ready) {
        sbx_fail(err, SBX_UNSUPPORTED, "HTTPS needs libcurl, which is not installed");
        return sbx_hint(err, "install it: on Debian, the package libcurl4");
    }
    struct session *self = calloc(1, sizeof *self);
    if (!self)
        return sbx_fail_memory(err);
    self->tls.tcp.stream = (struct sbx_stream){tls_read, tls_write, .close = tls_close};
    *out = &self->tls;
    return 0;
}

static curl_socket_t lend_socket(void *tls, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose, (void)address;
    return fcntl(sbx_socket_of(((struct sbx_tls *)tls)->below).fd, F_DUPFD_CLOEXEC, 0);
}

static int say_it_is_connected(void *unused, curl_socket_t socket, curlsocktype purpose)
{
    (void)unused, (void)socket, (void)purpose;
    return CURL_SOCKOPT_ALREADY_CONNECTED;
}

static bool configure(struct session *self, const char *url, const char *authorities)
{
    /* An address that is never used, in place of a second lookup of the name. */
    static char nowhere[] = "::127.0.0.1:";
    static struct curl_slist no_lookup = {nowhere};
    CURL *handle = self->handle;
    long patience = (long)SBX_MIN(sbx_time_left(self->tls.tcp.read_deadline), INT32_MAX - 1) + 1;
    if (authorities) /* a library with no folder of certificates refuses this */
        curl.easy_setopt(handle, CURLOPT_CAPATH, NULL);
    return !(curl.easy_setopt(handle, CURLOPT_URL, url) ||
             curl.easy_setopt(handle, CURLOPT_CONNECT_ONLY, 1L) ||
             curl.easy_setopt(handle, CURLOPT_CONNECT_TO, &no_lookup) ||
             curl.easy_setopt(handle, CURLOPT_PROXY, "") ||
             curl.easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, lend_socket) ||
             curl.easy_setopt(handle, CURLOPT_OPENSOCKETDATA, &self->tls) ||
             curl.easy_setopt(handle, CURLOPT_SOCKOPTFUNCTION, say_it_is_connected) ||
             curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, patience) ||
             curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L) ||
             curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, self->complaint) ||
             curl.easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) ||
             curl.easy_setopt(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) ||
             curl.easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, 1L) ||
             curl.easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, 2L) ||
             (authorities && curl.easy_setopt(handle, CURLOPT_CAINFO, authorities)));
}

int sbx_tls_shake_hands(struct sbx_tls *tls, const char *host, const char *authorities,
                        struct sbx_error *err)
{
    struct session *self = (struct session *)tls;
    SBX_AUTO_FREE char *url =
        strchr(host, ':') ? sbx_format("https://[%s]", host) : sbx_format("https://%s", host);
    if (!url || !(self->handle = curl.easy_init()))
        return sbx_fail_memory(err);
    if (!configure(self, url, authorities))
        return sbx_fail(err, SBX_UNSUPPORTED, "this libcurl is too old, or has no TLS");
    CURLcode outcome = curl.easy_perform(self->handle);
    const char *why = *self->complaint ? self->complaint : curl.easy_strerror(outcome);
    switch (outcome) {
    case CURLE_OK:
        return 0;
    case CURLE_PEER_FAILED_VERIFICATION:
        return sbx_fail(err, SBX_UNAUTHORIZED, "its certificate is not trusted (%s)", why);
    case CURLE_SSL_CACERT_BADFILE:
        return sbx_fail(err, SBX_INVALID_REQUEST, "cannot read certificates from %s",
                        authorities ? authorities : "the system's store");
    default:
        return sbx_fail(err, outcome == CURLE_OPERATION_TIMEDOUT ? SBX_TIMEOUT : SBX_INTERNAL,
                        "the TLS handshake failed (%s)", why);
    }
}
