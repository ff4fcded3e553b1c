#include "workspace/descent.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "workspace/carried.h"
#include "workspace/lineage.h"

struct sbx_descent {
    struct sbx_folder birth;
    struct sbx_folder sealed_copy;
    /* Those two, and each layer with the ones below it. Ends with NULL. */
    const struct sbx_folder *ancestors[SBX_MOST_LAYERS + 3];
    struct sbx_ledger deliveries; /* has no file once the first sandbox's run has been removed */
    bool is_carried;
};

void sbx_descent_free(struct sbx_descent **descent)
{
    SBX_AUTO_FREE struct sbx_descent *self = SBX_TAKE(*descent);
    if (!self)
        return;
    sbx_folder_close(&self->birth);
    sbx_folder_close(&self->sealed_copy);
    sbx_ledger_free(&self->deliveries);
}

static int open_deliveries(const struct sbx_workspace_store *store, const char *home,
                           struct sbx_ledger *deliveries, struct sbx_error *err)
{
    const char *family = sbx_json_string(store->record, "family");
    SBX_AUTO_FREE char *folder =
        family ? sbx_format("%s/runs/%s/" SBX_WORKSPACE_FOLDER, home, sbx_path_name(family))
               : sbx_copy(store->folder);
    SBX_AUTO_FREE char *file = sbx_path_join(folder, "applied.ledger");
    return sbx_exists(folder) ? sbx_ledger_begin(deliveries, file, err) : 0;
}

int sbx_descent_begin(const struct sbx_workspace_store *store, struct sbx_visit *visit,
                      struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *holding = NULL;
    if (sbx_store_holding(store->folder, &holding, err) < 0)
        return -1;
    if (!json_object_size(json_object_get(holding, "parts")))
        return 0;
    SBX_AUTO_FREE char *home = sbx_home_of_store(store->folder);
    struct sbx_descent *self = visit->descent = malloc(sizeof *self);
    if (self)
        *self = (struct sbx_descent){SBX_NO_FOLDER, SBX_NO_FOLDER};
    SBX_AUTO_FREE char *run = sbx_path_parent(store->folder);
    if (!self || !home || !run)
        return sbx_fail_memory(err);
    self->is_carried = sbx_workspace_is_carried(run);
    if (sbx_holding_open(home, holding, SBX_BIRTH_PART, &self->birth, err) < 0 ||
        sbx_holding_open(home, holding, sbx_copy_part(visit->part).text, &self->sealed_copy, err) <
            0)
        return -1;
    const struct sbx_folder **next = self->ancestors;
    if (self->birth.fd >= 0)
        *next++ = &self->birth;
    if (self->sealed_copy.fd >= 0)
        *next++ = &self->sealed_copy;
    for (const struct sbx_folder *layer = visit->own.below; layer; layer = layer->below)
        *next++ = layer;
    return open_deliveries(store, home, &self->deliveries, err);
}

bool sbx_layers_decide(const struct sbx_folder *layers, const char *path)
{
    size_t length = strcspn(path, "/");
    SBX_AUTO_FREE char *name = sbx_format("%.*s", (int)length, path);
    SBX_AUTO_FOLDER struct sbx_folder inner = SBX_NO_FOLDER;
    if (!layers || !name || !sbx_folder_mentions(layers, name))
        return false;
    return !path[length] || sbx_folder_enter(layers, name, &inner) < 0 || inner.fd < 0 ||
           sbx_is_opaque(&inner) || sbx_layers_decide(&inner, path + length + 1);
}

/* A path as an ancestor had it. A zero stamp is a removal. */
struct version {
    struct sbx_folder folder;
    struct sbx_stamp stamp;
};

static void version_close(struct version *version)
{
    sbx_folder_close(&version->folder);
}

/* For a path that the ancestor lacks. */
static bool had_removed(const struct sbx_visit *visit, const struct sbx_folder *ancestor,
                        const char *path)
{
    if (!visit->descent->is_carried)
        return visit->part->is_copy || sbx_layers_decide(ancestor, path);
    const struct sbx_sighting *seen = sbx_ledger_find(visit->ledger, path);
    return seen && seen->flags & SBX_GONE_AT_BIRTH;
}

static bool find_version(const struct sbx_visit *visit, const struct sbx_folder *ancestor,
                         const char *path, struct version *out)
{
    return sbx_folder_of(ancestor, path, &out->folder) == 0 &&
           sbx_stamp_of(&out->folder, sbx_path_name(path), &out->stamp) == 0 &&
           (out->stamp.mode || had_removed(visit, ancestor, path));
}

static bool is_like(const struct version *version, const char *path,
                    const struct sbx_folder *folder, const struct sbx_stamp *stamp)
{
    uint64_t compared = S_IFMT | SBX_PERMISSIONS;
    return sbx_same_stamp(&version->stamp, stamp) ||
           ((version->stamp.mode & compared) == (stamp->mode & compared) &&
            version->stamp.size == stamp->size &&
            sbx_same_contents(&version->folder, folder, sbx_path_name(path)));
}

static bool had(const struct sbx_visit *visit, const struct sbx_folder *ancestor,
                const struct sbx_folder *own, const struct sbx_change *change)
{
    SBX_AUTO(version_close) struct version version = {SBX_NO_FOLDER};
    return find_version(visit, ancestor, change->path, &version) &&
           is_like(&version, change->path, own, &change->own);
}

/* By what links and copies both keep. */
static char *name_version(const char *path, const struct sbx_stamp *stamp)
{
    return sbx_format("%llx.%llx.%llx/%s", (unsigned long long)stamp->mode,
                      (unsigned long long)stamp->size, (unsigned long long)stamp->modified, path);
}

/* Whether the host still has what came of applying this version. */
static bool was_applied(const struct sbx_descent *self, const char *path,
                        const struct sbx_stamp *version, const struct sbx_stamp *host)
{
    SBX_AUTO_FREE char *key = self->deliveries.count ? name_version(path, version) : NULL;
    const struct sbx_sighting *delivery = key ? sbx_ledger_find(&self->deliveries, key) : NULL;
    return delivery && sbx_same_stamp(&delivery->host, host);
}

bool sbx_is_delivered(const struct sbx_visit *visit, const struct sbx_folder *own,
                      const struct sbx_change *change)
{
    const struct sbx_descent *self = visit->descent;
    if (!self || S_ISDIR(change->own.mode) ||
        !was_applied(self, change->path, &change->own, &change->host))
        return false;
    for (size_t i = 0; self->ancestors[i]; i++)
        if (had(visit, self->ancestors[i], own, change))
            return true;
    return false;
}

/* A file in an overlay's layer is a sandbox's work, however it got to the host. But the user may
 * have removed a file, or have gone back to one that a copy took from the host. */
bool sbx_host_has_ancestor(const struct sbx_visit *visit, const struct sbx_folder *host,
                           const struct sbx_change *change)
{
    const struct sbx_descent *self = visit->descent;
    for (size_t i = 0; self && self->ancestors[i]; i++) {
        SBX_AUTO(version_close) struct version version = {SBX_NO_FOLDER};
        if (find_version(visit, self->ancestors[i], change->path, &version) &&
            is_like(&version, change->path, host, &change->host) &&
            ((version.stamp.mode && !visit->part->is_copy) ||
             was_applied(self, change->path, &version.stamp, &change->host)))
            return true;
    }
    return false;
}

bool sbx_is_inherited(const struct sbx_visit *visit, const struct sbx_folder *own,
                      const struct sbx_change *change)
{
    return visit->descent && visit->descent->birth.fd >= 0 &&
           had(visit, &visit->descent->birth, own, change);
}

void sbx_note_delivery(const struct sbx_visit *visit, const char *path,
                       const struct sbx_stamp *stamp)
{
    struct sbx_descent *self = visit->descent;
    for (size_t i = 0; self && self->deliveries.file && self->ancestors[i]; i++) {
        SBX_AUTO(version_close) struct version version = {SBX_NO_FOLDER};
        SBX_AUTO_FREE char *key = find_version(visit, self->ancestors[i], path, &version)
                                      ? name_version(path, &version.stamp)
                                      : NULL;
        if (key && !was_applied(self, path, &version.stamp, stamp))
            sbx_ledger_put(&self->deliveries, (struct sbx_sighting){key, .host = *stamp});
    }
}

int sbx_save_deliveries(const struct sbx_visit *visit, struct sbx_error *err)
{
    return visit->descent ? sbx_ledger_save(&visit->descent->deliveries, err) : 0;
}
