#include "backend/kubernetes/ticket.h"

#include "backend/kubernetes/kubectl.h"
#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"

enum {
    SCHEMA = 1,
    LOCK_TIMEOUT_MS = 30000
};

static const char file_name[] = "pod.json";

static json_t *random_text(void)
{
    return sbx_json_format("%016llx%016llx", (unsigned long long)sbx_random(),
                           (unsigned long long)sbx_random());
}

/* Random, because two machines' homes can have one path, and a server's host name changes. */
int sbx_cluster_owner(const char *home, char **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(home, "cluster-owner.json");
    SBX_AUTO_FREE char *lock_path = sbx_path_join(home, "cluster-owner.lock");
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
    SBX_AUTO_JSON json_t *stored = NULL;
    if (sbx_file_lock(lock_path, SBX_LOCK_EXCLUSIVE, sbx_deadline_in(LOCK_TIMEOUT_MS), &lock, err) <
        0)
        return -1;
    bool is_new = !sbx_exists(path);
    if (is_new)
        stored = json_pack("{s:i, s:o}", "schema", SCHEMA, "owner", random_text());
    if ((is_new ? sbx_json_write_file(path, stored, err) : sbx_json_read_file(path, &stored, err)) <
        0)
        return -1;
    return (*out = sbx_copy(sbx_json_text(stored, "owner"))) ? 0 : sbx_fail_memory(err);
}

/* Inside a cluster there is no context, and the service account's namespace does not change. */
static int choose_target(const struct sbx_boot *boot, json_t *ticket, struct sbx_error *err)
{
    const json_t *cluster = boot->spec->cluster;
    SBX_AUTO_JSON json_t *config = NULL;
    if (sbx_kubectl(&(struct sbx_kubectl){NULL, boot->cancel},
                    SBX_WORDS_OF("config", "view", "-o=json"), NULL, &config, err) < 0)
        return -1;
    const char *context = sbx_json_string(cluster, "context");
    if (!context && *sbx_json_text(config, "current-context"))
        context = sbx_json_text(config, "current-context");
    const char *namespace = sbx_json_string(cluster, "namespace");
    size_t index = 0;
    const json_t *entry = NULL;
    json_array_foreach(json_object_get(config, "contexts"), index, entry)
        if (!namespace && sbx_equal(sbx_json_string(entry, "name"), context))
    namespace = sbx_json_string(json_object_get(entry, "context"), "namespace");
    if (!context && !getenv("KUBERNETES_SERVICE_HOST")) {
        sbx_fail(err, SBX_UNSUPPORTED, "kubectl has no current context");
        return sbx_hint(err, "choose a cluster with KUBECONFIG, `kubectl config use-context`, or "
                             "the kubernetes_context setting");
    }
    sbx_json_set_text(ticket, "context", context);
    sbx_json_set_text(ticket, "namespace", namespace || !context ? namespace : "default");
    return 0;
}

int sbx_ticket_issue(const struct sbx_boot *boot, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *owner = NULL;
    if (sbx_cluster_owner(boot->home, &owner, err) < 0)
        return -1;
    SBX_AUTO_FREE char *path = sbx_path_join(boot->folder, file_name);
    SBX_AUTO_JSON json_t *ticket = json_pack("{s:i, s:o, s:s, s:o}", "schema", SCHEMA, "pod",
                                             sbx_json_format("sbx-%s", sbx_path_name(boot->folder)),
                                             "owner", owner, "key", random_text());
    if (choose_target(boot, ticket, err) < 0 || sbx_json_write_file(path, ticket, err) < 0)
        return -1;
    return sbx_json_give(SBX_TAKE(ticket), out, err);
}

json_t *sbx_ticket_read(const char *folder)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, file_name);
    json_t *ticket = NULL;
    sbx_json_read_file(path, &ticket, NULL);
    return ticket;
}
