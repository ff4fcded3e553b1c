#include "backend/kubernetes/kubectl.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/debug.h"
#include "base/fs.h"
#include "base/posix/fd.h"
#include "base/text.h"

enum {
    TIMEOUT_MS = 60000,
    CANCEL_CHECK_MS = 100,
    LARGEST_OUTPUT = 256 << 20
};

static const struct {
    const char *words;
    enum sbx_code code;
    const char *hint;
} complaints[] = {
    {"exceeded quota", SBX_NO_CAPACITY, "delete a sandbox, or raise the namespace's quota"},
    {"(AlreadyExists)", SBX_CONFLICT, ""},
    {"(NotFound)", SBX_NOT_FOUND, ""},
    {"(Forbidden)", SBX_UNSUPPORTED, "docs/cluster.md says what sbx must be allowed to do"},
    {"Unauthorized", SBX_UNAUTHORIZED, "log in to the cluster again"},
    {" is invalid", SBX_INVALID_REQUEST, ""},
    {"", SBX_INTERNAL, "`kubectl get pods` must work here"},
};

int sbx_kubectl_check(struct sbx_error *err)
{
    SBX_AUTO_FREE char *program = sbx_find_program("kubectl");
    if (program)
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "kubectl is not installed");
    return sbx_hint(err, "put it on PATH, with a kubeconfig for your cluster");
}

static int spawn(const struct sbx_kubectl *self, const char *const *arguments, int in, int out,
                 struct sbx_kubectl_stream *stream, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names argv = {0};
    int status = sbx_names_add(&argv, sbx_copy("kubectl"), err);
    for (const char *const *key = SBX_LIST("context", "namespace"); *key; key++)
        if (sbx_json_string(self->target, *key))
            status |= sbx_names_add(
                &argv, sbx_format("--%s=%s", *key, sbx_json_string(self->target, *key)), err);
    sbx_debug(SBX_DEBUG_VERBOSE, "kubectl %s %s", arguments[0], arguments[1]);
    for (; *arguments; arguments++)
        status |= sbx_names_add(&argv, sbx_copy(*arguments), err);
    if (status < 0)
        return -1;
    if ((stream->errors = memfd_create("errors", MFD_CLOEXEC)) < 0)
        return sbx_fail_os(err, "start kubectl");
    return sbx_spawn((const char *const *)argv.items, (int[]){in, out, stream->errors}, 3,
                     &stream->pid, err);
}

/* Returns kubectl's end. */
static int open_socket(struct sbx_kubectl_stream *stream, struct sbx_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return sbx_fail_os(err, "create a socket pair");
    stream->socket = ends[0];
    return ends[1];
}

int sbx_kubectl_open(const struct sbx_kubectl *self, const char *const *arguments,
                     struct sbx_kubectl_stream *stream, struct sbx_error *err)
{
    SBX_AUTO_FD int theirs = open_socket(stream, err);
    return theirs < 0 ? -1 : spawn(self, arguments, theirs, theirs, stream, err);
}

int sbx_kubectl_blame(const struct sbx_kubectl_stream *stream, struct sbx_error *err)
{
    /* Its verdict comes last, after any log lines. */
    char text[800] = "";
    off_t size = lseek(stream->errors, 0, SEEK_END);
    ssize_t count =
        pread(stream->errors, text, sizeof text - 1, SBX_MAX(size - (off_t)sizeof text + 1, 0));
    while (count > 0 && text[count - 1] == '\n')
        text[--count] = '\0';
    const char *last = strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
    size_t i = 0;
    while (!strstr(text, complaints[i].words))
        i++;
    sbx_fail(err, complaints[i].code, "kubectl: %s", *last ? last : "it ended without a word");
    return sbx_hint(err, "%s", complaints[i].hint);
}

static int reap(struct sbx_kubectl_stream *stream)
{
    int status = -1;
    TEMP_FAILURE_RETRY(waitpid(stream->pid, &status, 0));
    stream->pid = 0;
    return status;
}

void sbx_kubectl_close(struct sbx_kubectl_stream *stream)
{
    if (stream->pid > 0) {
        kill(-stream->pid, SIGKILL); /* with any login helper */
        reap(stream);
    }
    sbx_close_fd(&stream->socket);
    sbx_close_fd(&stream->errors);
}

static int read_to_end(const struct sbx_kubectl *self, int socket, struct sbx_buf *out,
                       struct sbx_error *err)
{
    int64_t deadline = sbx_deadline_in(TIMEOUT_MS);
    while (sbx_cancel_check(self->cancel, err) == 0) {
        if (sbx_now() >= deadline || out->size > LARGEST_OUTPUT)
            return sbx_fail(err, SBX_TIMEOUT,
                            "timed out waiting for the cluster to answer kubectl");
        if (!sbx_wait_readable(socket, sbx_deadline_in(CANCEL_CHECK_MS)))
            continue;
        char chunk[16384];
        ssize_t count = read(socket, chunk, sizeof chunk);
        if (count <= 0)
            return 0;
        sbx_buf_add(out, chunk, (size_t)count);
    }
    return -1;
}

int sbx_kubectl(const struct sbx_kubectl *self, const char *const *arguments, const json_t *input,
                json_t **output, struct sbx_error *err)
{
    SBX_AUTO_KUBECTL_STREAM struct sbx_kubectl_stream stream = SBX_NO_KUBECTL_STREAM;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    SBX_AUTO_FD int in = input ? memfd_create("input", MFD_CLOEXEC) : -1;
    if (input)
        sbx_buf_add_json(&text, input, JSON_COMPACT);
    if (input && pwrite(in, text.data, text.size, 0) != (ssize_t)text.size)
        return sbx_fail_os(err, "prepare kubectl's input");
    sbx_buf_truncate(&text, 0);
    SBX_AUTO_FD int theirs = open_socket(&stream, err);
    if (theirs < 0 || spawn(self, arguments, in, theirs, &stream, err) < 0)
        return -1;
    sbx_close_fd(&theirs);
    if (read_to_end(self, stream.socket, &text, err) < 0)
        return -1;
    if (reap(&stream) != 0)
        return sbx_kubectl_blame(&stream, err);
    if (output && !(*output = text.size ? json_loadb(text.data, text.size, 0, NULL) : json_null()))
        return sbx_fail(err, SBX_INTERNAL, "kubectl %s printed no JSON", arguments[0]);
    return 0;
}
