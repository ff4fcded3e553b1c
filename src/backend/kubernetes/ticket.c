#include "backend/kubernetes/ticket.h"

#include "backend/kubernetes/kubectl.h"
#include "backend/kubernetes/manifests.h"
#include "backend/kubernetes/owner.h"
#include "base/path.h"
#include "base/text.h"

enum {
    SCHEMA = 1
};

static const char file_name[] = "pod.json";

static const char *namespace_of(const json_t *config, const char *context)
{
    const json_t *contexts = json_object_get(config, "contexts");
    for (size_t i = 0; i < json_array_size(contexts); i++) {
        const json_t *entry = json_array_get(contexts, i);
        const char *namespace = sbx_json_string(json_object_get(entry, "context"), "namespace");
        if (namespace && sbx_equal(sbx_json_string(entry, "name"), context))
            return namespace;
    }
    return "default";
}

/* Inside a cluster there is no context, and the service account's namespace does not change. */
static int choose_target(const struct sbx_boot *boot, json_t **out, struct sbx_error *err)
{
    const char *context = sbx_json_string(boot->spec->cluster, "context");
    const char *namespace = sbx_json_string(boot->spec->cluster, "namespace");
    SBX_AUTO_JSON json_t *config = NULL;
    if (!(context && namespace) &&
        sbx_kubectl(&(struct sbx_kubectl){NULL, boot->cancel},
                    SBX_WORDS_OF("config", "view", "-o=json"), NULL, &config, err) < 0)
        return -1;
    if (!context && *sbx_json_text(config, "current-context"))
        context = sbx_json_text(config, "current-context");
    if (!context && !getenv("KUBERNETES_SERVICE_HOST")) {
        sbx_fail(err, SBX_UNSUPPORTED, "kubectl has no current context");
        return sbx_hint(err, "choose a cluster with KUBECONFIG, `kubectl config use-context`, or "
                             "the kubernetes_context setting");
    }
    if (context && !namespace)
    namespace = namespace_of(config, context);
    return sbx_json_give(json_pack("{s:s?, s:s?}", "context", context, "namespace", namespace), out,
                         err);
}

int sbx_ticket_issue(const struct sbx_boot *boot, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *target = NULL;
    SBX_AUTO_JSON json_t *owner = NULL;
    if (choose_target(boot, &target, err) < 0 ||
        sbx_owner_enrol(boot->home, target, &owner, err) < 0)
        return -1;
    SBX_AUTO_FREE char *path = sbx_path_join(boot->folder, file_name);
    SBX_AUTO_JSON json_t *ticket =
        json_pack("{s:i, s:o, s:O, s:o}", "schema", SCHEMA, "pod",
                  sbx_json_format(SBX_POD_NAME, sbx_path_name(boot->folder)), "owner", owner, "key",
                  sbx_random_name());
    if (json_object_update(ticket, target) < 0)
        return sbx_fail_memory(err);
    return sbx_json_write_file(path, ticket, err) < 0 ? -1
                                                      : sbx_json_give(SBX_TAKE(ticket), out, err);
}

json_t *sbx_ticket_read(const char *folder)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, file_name);
    json_t *ticket = NULL;
    sbx_json_read_file(path, &ticket, NULL);
    return ticket;
}
