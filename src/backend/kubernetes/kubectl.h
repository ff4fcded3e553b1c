/* Everything goes through kubectl, so every kubeconfig and cloud login works. */
#pragma once

#include "base/cancel.h"
#include "base/json.h"

struct sbx_kubectl {
    const json_t *target; /* {context, namespace}; what it lacks is the kubeconfig's current one */
    const struct sbx_cancel *cancel;
};

int sbx_kubectl_check(struct sbx_error *err);

/* Runs it to its end, with `input` on its stdin unless that is NULL. `output`, unless NULL, gets
 * what it printed, as JSON; null if that was nothing. The error's code follows the API server's. */
int sbx_kubectl(const struct sbx_kubectl *self, const char *const *arguments, const json_t *input,
                json_t **output, struct sbx_error *err);

/* One that runs on. Starts as SBX_NO_KUBECTL_STREAM. */
struct sbx_kubectl_stream {
    int pid;
    int socket; /* its stdin and stdout */
    int errors;
};
#define SBX_NO_KUBECTL_STREAM ((struct sbx_kubectl_stream){0, -1, -1})
#define SBX_AUTO_KUBECTL_STREAM SBX_AUTO(sbx_kubectl_close)

int sbx_kubectl_open(const struct sbx_kubectl *self, const char *const *arguments,
                     struct sbx_kubectl_stream *stream, struct sbx_error *err);
/* Fails with what it has complained of. */
int sbx_kubectl_blame(const struct sbx_kubectl_stream *stream, struct sbx_error *err);
void sbx_kubectl_close(struct sbx_kubectl_stream *stream);
