#include "backend/kubernetes/owner.h"

#include "backend/kubernetes/manifests.h"
#include "backend/kubernetes/pods.h"
#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"

enum {
    SCHEMA = 1,
    LOCK_TIMEOUT_MS = 30000
};

static const char file_name[] = "cluster-owner.json";

json_t *sbx_random_name(void)
{
    return sbx_json_format("%016llx%016llx", (unsigned long long)sbx_random(),
                           (unsigned long long)sbx_random());
}

int sbx_owner_enrol(const char *home, json_t *target, json_t **owner, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(home, file_name);
    SBX_AUTO_FREE char *lock_path = sbx_path_join(home, "cluster-owner.lock");
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
    SBX_AUTO_JSON json_t *stored = NULL;
    int64_t deadline = sbx_deadline_in(LOCK_TIMEOUT_MS);
    if (sbx_file_lock(lock_path, SBX_LOCK_EXCLUSIVE, deadline, &lock, err) < 0 ||
        (sbx_exists(path) && sbx_json_read_file(path, &stored, err) < 0))
        return -1;
    /* Random, because two machines' homes can have one path, and a server's host name changes. */
    if (!stored)
        stored = json_pack("{s:i, s:o}", "schema", SCHEMA, "owner", sbx_random_name());
    if (!*sbx_json_text(stored, "owner"))
        return sbx_fail(err, SBX_INTERNAL, "%s names no owner", path);
    const json_t *targets = json_object_get(stored, "targets");
    size_t index = 0;
    while (index < json_array_size(targets) && !json_equal(json_array_get(targets, index), target))
        index++;
    if (index == json_array_size(targets)) {
        sbx_json_append(stored, "targets", json_incref(target));
        if (sbx_json_write_file(path, stored, err) < 0)
            return -1;
    }
    *owner = json_incref(json_object_get(stored, "owner"));
    return 0;
}

static int list_labels(const struct sbx_kubectl *kubectl, const char *owner, json_t **out,
                       struct sbx_error *err)
{
    char selector[128];
    snprintf(selector, sizeof selector, SBX_OWNER_LABEL "=%s", owner);
    return sbx_kubectl(
        kubectl,
        SBX_LIST("get", "pods", "-l", selector, "-o=jsonpath-as-json={.items[*].metadata.labels}"),
        NULL, out, err);
}

static int remove_pod(const json_t *target, const char *sandbox, json_t *result,
                      struct sbx_error *err)
{
    char name[128];
    snprintf(name, sizeof name, SBX_POD_NAME, sandbox);
    if (sbx_pod_delete(target, name, err) < 0)
        return -1;
    sbx_json_append(result, "orphans_removed", json_string(sandbox));
    return 0;
}

/* A sandbox is live from before its pod is made, so one that is starting is never taken. */
void sbx_owner_remove_orphans(const char *home, bool (*is_live)(const char *home, const char *id),
                              const struct sbx_cancel *cancel, json_t *result)
{
    SBX_AUTO_FREE char *path = sbx_path_join(home, file_name);
    SBX_AUTO_JSON json_t *stored = NULL;
    sbx_json_read_file(path, &stored, NULL);
    size_t index = 0;
    const json_t *target = NULL;
    json_array_foreach(json_object_get(stored, "targets"), index, target) {
        SBX_AUTO_JSON json_t *pods = NULL;
        struct sbx_error err;
        int status = list_labels(&(struct sbx_kubectl){target, cancel},
                                 sbx_json_text(stored, "owner"), &pods, &err);
        for (size_t i = 0; status == 0 && i < json_array_size(pods); i++) {
            const char *sandbox = sbx_json_string(json_array_get(pods, i), SBX_SANDBOX_LABEL);
            if (sandbox && !is_live(home, sandbox))
                status = remove_pod(target, sandbox, result, &err);
        }
        if (status < 0)
            sbx_json_append(result, "notes",
                            sbx_json_format("Pods may be left in the namespace %s (%s). If that "
                                            "cluster is gone, take it out of %s.",
                                            sbx_json_text(target, "namespace"), err.message, path));
    }
}
