#include "backend/kubernetes/fixtures.h"

#include "backend/kubernetes/judge.h"
#include "backend/kubernetes/manifests.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/system.h"
#include "base/text.h"

enum {
    LARGEST_CONFIG_MAP = 1 << 20
};

void sbx_fixtures_free(struct sbx_fixtures *self)
{
    sbx_buf_free(&self->guest);
    json_decref(self->policies);
}

int sbx_fixtures_name(struct sbx_fixtures *self, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_known_folder(SBX_FOLDER_GUEST);
    SBX_AUTO_FREE char *path = sbx_path_join(folder, "sbx-guest");
    if (sbx_read_file(path, LARGEST_CONFIG_MAP, &self->guest, err) < 0)
        return sbx_fail_within(err, "the guest, for a ConfigMap");
    snprintf(self->guest_name, sizeof self->guest_name, "sbx-guest-%.16s",
             sbx_sha256(self->guest.data, self->guest.size).text);
    return 0;
}

static bool has(const json_t *objects, const char *name)
{
    for (size_t i = 0; i < json_array_size(objects); i++)
        if (sbx_equal(sbx_name_of_object(json_array_get(objects, i)), name))
            return true;
    return false;
}

/* Another sandbox may be doing the same. */
static int create(const struct sbx_kubectl *kubectl, const json_t *manifest, struct sbx_error *err)
{
    if (!manifest)
        return sbx_fail_memory(err);
    return sbx_kubectl(kubectl, SBX_LIST("create", "--validate=false", "-f", "-"), manifest, NULL,
                       err) == 0 ||
                   err->code == SBX_CONFLICT
               ? 0
               : -1;
}

int sbx_fixtures_provide_guest(const struct sbx_fixtures *self, const struct sbx_kubectl *kubectl,
                               struct sbx_error *err)
{
    if (sbx_kubectl(kubectl, SBX_LIST("get", "configmap", self->guest_name), NULL, NULL, err) == 0)
        return 0;
    if (err->code != SBX_NOT_FOUND)
        return -1;
    SBX_AUTO_JSON json_t *manifest = sbx_manifest_guest(self->guest_name, &self->guest);
    return create(kubectl, manifest, err);
}

int sbx_fixtures_provide_policies(struct sbx_fixtures *self, const struct sbx_kubectl *kubectl,
                                  struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *list = NULL;
    if (sbx_kubectl(kubectl, SBX_LIST("get", "networkpolicies", "-o=json"), NULL, &list, err) < 0)
        return -1;
    self->policies = json_incref(json_object_get(list, "items"));
    SBX_AUTO_JSON json_t *ours = sbx_manifest_policies();
    size_t index = 0;
    const json_t *policy = NULL;
    json_array_foreach(ours, index, policy)
        if (!has(self->policies, sbx_name_of_object(policy)) && create(kubectl, policy, err) < 0)
            return -1;
    return 0;
}

int sbx_fixtures_check(const struct sbx_fixtures *self, const json_t *pod, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *ours = sbx_manifest_policies();
    return sbx_judge_policies(self->policies, ours, sbx_json_at(pod, "metadata", "labels"), err);
}
