#include "backend/kubernetes/pods.h"

#include <string.h>
#include <unistd.h>

#include "backend/kubernetes/judge.h"
#include "backend/kubernetes/manifests.h"
#include "base/clock.h"
#include "base/posix/fd.h"
#include "base/text.h"

enum {
    CANCEL_CHECK_MS = 100,
    /* So that a kubectl whose supervisor was killed does not watch for ever. */
    WATCH_SECONDS = 30,
    LONGEST_EVENT = 4 << 20,
};

struct watch {
    const struct sbx_kubectl *kubectl;
    struct sbx_pod_wait wait;
    int64_t deadline;
    json_t **pod;
};

int sbx_pod_create(const struct sbx_kubectl *kubectl, const json_t *manifest, json_t **out,
                   struct sbx_error *err)
{
    /* Validating here would fetch the whole API's description, and the server does it anyway. */
    return sbx_kubectl(kubectl, SBX_LIST("create", "--validate=false", "-o=json", "-f", "-"),
                       manifest, out, err);
}

/* As sbx_judge_pod(), for one line of a watch. */
static int take_event(struct watch *self, const char *line, size_t size, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *event = json_loadb(line, size, 0, NULL);
    json_t *object = json_object_get(event, "object");
    if (!sbx_equal(sbx_json_string(object, "kind"), "Pod"))
        return sbx_fail(err, SBX_INTERNAL, "cannot watch the pod: %.500s",
                        sbx_json_text(object, "message"));
    bool is_deleted = sbx_equal(sbx_json_string(event, "type"), "DELETED");
    if (self->wait.witness && sbx_equal(sbx_name_of_object(object), SBX_WITNESS_NAME)) {
        json_decref(*self->wait.witness);
        *self->wait.witness = is_deleted ? NULL : json_incref(object);
        return 0;
    }
    if (!sbx_equal(sbx_name_of_object(object), sbx_name_of_object(*self->pod)))
        return 0;
    json_decref(*self->pod);
    *self->pod = json_incref(object);
    int state = sbx_judge_pod(object, err);
    if (state >= 0 && is_deleted)
        return sbx_judge_pod(json_null(), err);
    bool has_node = sbx_json_at(object, "spec", "nodeName");
    if (self->wait.queues && has_node && self->deadline == SBX_NEVER)
        self->deadline = sbx_deadline_in(self->wait.timeout);
    return state < 0 && self->wait.queues && !has_node && err->code == SBX_NO_CAPACITY ? 0 : state;
}

static int fail_late(const struct watch *self, struct sbx_error *err)
{
    sbx_fail(err, SBX_TIMEOUT, "timed out after %s waiting for the pod %s to run",
             sbx_duration_text(self->wait.timeout).text, sbx_name_of_object(*self->pod));
    return sbx_hint(err, "`kubectl get events` says why; kubernetes_boot_timeout gives it longer");
}

static char *path_to_watch(const struct watch *self)
{
    const json_t *metadata = json_object_get(*self->pod, "metadata");
    SBX_AUTO_FREE char *selector =
        self->wait.witness
            ? sbx_format("labelSelector=" SBX_SANDBOX_LABEL "+in+(%s," SBX_WITNESS_ID ")",
                         sbx_json_text(json_object_get(metadata, "labels"), SBX_SANDBOX_LABEL))
            : sbx_format("fieldSelector=metadata.name%%3D%s", sbx_name_of_object(*self->pod));
    /* From whatever the server has cached: with an older etcd, asking for the newest can fail. */
    return selector ? sbx_format("/api/v1/namespaces/%s/pods?watch=1&resourceVersion=0"
                                 "&timeoutSeconds=%d&%s",
                                 sbx_json_text(metadata, "namespace"), WATCH_SECONDS, selector)
                    : NULL;
}

/* 0 if the watch ended in the ordinary way. */
static int watch_once(struct watch *self, struct sbx_error *err)
{
    SBX_AUTO_KUBECTL_STREAM struct sbx_kubectl_stream stream = SBX_NO_KUBECTL_STREAM;
    SBX_AUTO_BUF struct sbx_buf line = {0};
    SBX_AUTO_FREE char *path = path_to_watch(self);
    if (!path)
        return sbx_fail_memory(err);
    if (sbx_kubectl_open(self->kubectl, SBX_LIST("get", "--raw", path), &stream, err) < 0)
        return -1;
    for (bool has_heard = false; sbx_cancel_check(self->kubectl->cancel, err) == 0;) {
        if (sbx_now() >= self->deadline || line.size > LONGEST_EVENT)
            return fail_late(self, err);
        if (!sbx_wait_readable(stream.socket, sbx_deadline_in(CANCEL_CHECK_MS))) {
            /* A watch begins with all that there is, and marks the end of that only by a pause. */
            if (has_heard && self->wait.witness && sbx_judge_pod(*self->wait.witness, NULL) <= 0)
                return fail_late(self, err);
            continue;
        }
        char chunk[16384];
        ssize_t count = read(stream.socket, chunk, sizeof chunk);
        if (count <= 0)
            return has_heard ? 0 : sbx_kubectl_blame(&stream, err);
        has_heard = true;
        for (ssize_t i = 0; i < count; i++) {
            sbx_buf_add_char(&line, chunk[i]);
            int state = chunk[i] == '\n' ? take_event(self, line.data, line.size, err) : 0;
            if (state)
                return state;
            if (chunk[i] == '\n')
                sbx_buf_truncate(&line, 0);
        }
    }
    return -1;
}

int sbx_pod_await(const struct sbx_kubectl *kubectl, struct sbx_pod_wait wait, json_t **pod,
                  struct sbx_error *err)
{
    struct watch watch = {kubectl, wait, sbx_deadline_in(wait.queues ? -1 : wait.timeout), pod};
    int state = sbx_judge_pod(*pod, NULL) > 0;
    while (!state)
        state = watch_once(&watch, err);
    return state < 0 ? -1 : 0;
}

int sbx_pod_get(const struct sbx_kubectl *kubectl, const char *name, json_t **out,
                struct sbx_error *err)
{
    return sbx_kubectl(kubectl, SBX_LIST("get", "pod", name, "--ignore-not-found", "-o=json"), NULL,
                       out, err);
}

int sbx_pod_find(const struct sbx_kubectl *kubectl, const char *owner, const char *sandbox,
                 json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *list = NULL;
    SBX_AUTO_FREE char *selector =
        sbx_format(SBX_OWNER_LABEL "=%s," SBX_SANDBOX_LABEL "=%s", owner, sandbox);
    if (!selector)
        return sbx_fail_memory(err);
    if (sbx_kubectl(kubectl, SBX_LIST("get", "pods", "-o=json", "-l", selector), NULL, &list, err) <
        0)
        return -1;
    json_t *pod = json_array_get(json_object_get(list, "items"), 0);
    *out = pod ? json_incref(pod) : json_null();
    return 0;
}

void sbx_pod_delete_exactly(const json_t *target, const json_t *pod)
{
    const json_t *metadata = json_object_get(pod, "metadata");
    SBX_AUTO_JSON json_t *options =
        json_pack("{s:s, s:s, s:i, s:{s:s}}", "apiVersion", "v1", "kind", "DeleteOptions",
                  "gracePeriodSeconds", 0, "preconditions", "uid", sbx_json_text(metadata, "uid"));
    SBX_AUTO_FREE char *path =
        sbx_format("/api/v1/namespaces/%s/pods/%s", sbx_json_text(metadata, "namespace"),
                   sbx_name_of_object(pod));
    if (options && path)
        sbx_kubectl(&(struct sbx_kubectl){target}, SBX_LIST("delete", "--raw", path, "-f", "-"),
                    options, NULL, NULL);
}

int sbx_pod_delete(const json_t *target, const char *name, struct sbx_error *err)
{
    return sbx_kubectl(&(struct sbx_kubectl){target},
                       SBX_LIST("delete", "pod", name, "--ignore-not-found", "--force",
                                "--grace-period=0", "--wait=false"),
                       NULL, NULL, err);
}
