#include "backend/kubernetes/target.h"

#include <string.h>

#include "backend/kubernetes/kubectl.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/system.h"
#include "base/text.h"

enum {
    LARGEST_KUBECONFIG = 4 << 20
};

static void read_kubeconfigs(struct sbx_buf *out)
{
    SBX_AUTO_FREE char *home = sbx_known_folder(SBX_FOLDER_HOME);
    SBX_AUTO_FREE char *list = sbx_environment("KUBECONFIG");
    if (!list)
        list = sbx_path_join(home, ".kube/config");
    char *rest = list;
    for (const char *path; (path = strsep(&rest, ":"));)
        sbx_read_file(path, LARGEST_KUBECONFIG, out, NULL);
}

/* {current, namespaces{CONTEXT: NAMESPACE}} */
static json_t *summarize(const json_t *config)
{
    json_t *namespaces = json_object();
    const json_t *contexts = json_object_get(config, "contexts");
    for (size_t i = 0; i < json_array_size(contexts); i++) {
        const json_t *entry = json_array_get(contexts, i);
        json_object_set(namespaces, sbx_json_text(entry, "name"),
                        json_object_get(json_object_get(entry, "context"), "namespace"));
    }
    return json_pack("{s:s, s:o}", "current", sbx_json_text(config, "current-context"),
                     "namespaces", namespaces);
}

/* Starting kubectl takes a tenth of a second, so its answer is kept while the files stay the same.
 */
static int view_config(const struct sbx_boot *boot, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(boot->home, "cluster-contexts.json");
    SBX_AUTO_BUF struct sbx_buf files = {0};
    SBX_AUTO_JSON json_t *kept = NULL;
    SBX_AUTO_JSON json_t *config = NULL;
    read_kubeconfigs(&files);
    const char *text = sbx_buf_text(&files);
    SBX_AUTO_JSON json_t *hash = json_string(sbx_sha256(text, strlen(text)).text);
    if (sbx_json_read_file(path, &kept, NULL) == 0 && json_equal(json_object_get(kept, "of"), hash))
        return sbx_json_give(SBX_TAKE(kept), out, err);
    if (sbx_kubectl(&(struct sbx_kubectl){NULL, boot->cancel},
                    SBX_LIST("config", "view", "-o=json"), NULL, &config, err) < 0 ||
        sbx_json_give(summarize(config), out, err) < 0)
        return -1;
    /* Otherwise this kubectl is a wrapper, with files of its own. */
    const char *current = sbx_json_text(*out, "current");
    if (*current && strstr(text, current) && json_object_set(*out, "of", hash) == 0)
        sbx_json_write_file(path, *out, NULL);
    return 0;
}

int sbx_choose_target(const struct sbx_boot *boot, json_t **out, struct sbx_error *err)
{
    const char *context = sbx_json_string(boot->spec->cluster, "context");
    const char *namespace = sbx_json_string(boot->spec->cluster, "namespace");
    SBX_AUTO_JSON json_t *config = NULL;
    if (!(context && namespace) && view_config(boot, &config, err) < 0)
        return -1;
    if (!context && *sbx_json_text(config, "current"))
        context = sbx_json_text(config, "current");
    if (!context && !getenv("KUBERNETES_SERVICE_HOST")) {
        sbx_fail(err, SBX_UNSUPPORTED, "kubectl has no current context");
        return sbx_hint(err, "choose a cluster with KUBECONFIG, `kubectl config use-context`, or "
                             "the kubernetes_context setting");
    }
    if (context && !namespace) {
        const char *usual = sbx_json_string(json_object_get(config, "namespaces"), context);
        namespace = usual ? usual : "default";
    }
    return sbx_json_give(json_pack("{s:s?, s:s?}", "context", context, "namespace", namespace), out,
                         err);
}
