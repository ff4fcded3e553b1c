#include "backend/linux/kept.h"

#include <string.h>
#include <sys/statvfs.h>

#include "backend/linux/image_root.h"
#include "backend/linux/layers.h"
#include "base/file_tree.h"
#include "base/path.h"
#include "base/text.h"
#include "workspace/posix/sealing.h"

enum {
    MIB = 1 << 20
};

/* A part's name is that of its upper folder in the live one. */
static const struct {
    const char *part;
    const char *path; /* NULL for the home folder */
} folders[SBX_KEPT_FOLDERS] = {{"home"}, {"tmp", "/tmp"}, {"var-tmp", "/var/tmp"}};

void sbx_kept_free(struct sbx_kept *kept)
{
    for (size_t i = 0; i < SBX_KEPT_FOLDERS; i++)
        sbx_names_free(&kept->layers[i]);
}

/* NULL if the sandbox sees something else there. */
static struct sbx_place *find_place(const struct sbx_sight *sight, size_t folder)
{
    const char *path = folders[folder].path ? folders[folder].path : sight->home;
    const struct sbx_place *place = sbx_root_find(&sight->root, path);
    bool is_home_too = folders[folder].path && sbx_equal(path, sight->home);
    return place && place->kind == SBX_PLACE_SCRATCH && sbx_equal(place->target, path) &&
                   !is_home_too
               ? &sight->root.places[place - sight->root.places]
               : NULL;
}

static int put_on_disk(const struct sbx_boot *boot, const char *part, struct sbx_place *place,
                       struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = NULL;
    if (sbx_path_resolve(boot->folder, &folder, err) < 0)
        return -1;
    place->upper = sbx_path_join(folder, part);
    place->work = sbx_format("%s/%s.work", folder, part);
    return sbx_layers_ready_upper(place->upper, place->work, err);
}

int sbx_kept_plan(const struct sbx_boot *boot, struct sbx_sight *sight, struct sbx_kept *kept,
                  struct sbx_error *err)
{
    const struct sbx_spec *spec = boot->spec;
    for (size_t i = 0; spec->origin && i < SBX_KEPT_FOLDERS; i++) {
        struct sbx_place *place = find_place(sight, i);
        if (sbx_holding_paths(boot->home, spec->origin, folders[i].part, &kept->layers[i], err) < 0)
            return -1;
        if (!kept->layers[i].count)
            continue;
        if (!place) {
            sbx_fail(err, SBX_CONFLICT, "the files to start with have %s, which is covered here",
                     folders[i].path ? folders[i].path : "a home folder");
            return sbx_hint(err, "leave out the --ro, --rw or --deny that covers it");
        }
        place->layers = kept->layers[i];
        if (!sbx_json_int(spec->policy, "disk_mib", 0) &&
            put_on_disk(boot, folders[i].part, place, err) < 0)
            return -1;
    }
    return 0;
}

int sbx_kept_check_room(const struct sbx_boot *boot, int memory, struct sbx_error *err)
{
    struct statvfs used;
    struct statvfs disk;
    if (fstatvfs(memory, &used) < 0 || statvfs(boot->folder, &disk) < 0)
        return sbx_fail_os(err, "measure the sandbox's files");
    uint64_t needed = (used.f_blocks - used.f_bfree) * used.f_frsize;
    if (needed < disk.f_bavail * disk.f_frsize)
        return 0;
    sbx_fail(err, SBX_NO_CAPACITY, "%s has no room for the %llu MiB that the sandbox has in memory",
             boot->home, (unsigned long long)(needed / MIB));
    return sbx_hint(err, "free some space; `sbx gc` removes old runs");
}

/* Whether this entry is only what the plan put there. An injected file in memory always is: it may
 * be a secret, and is never kept. */
static bool is_furniture(const struct sbx_place *place, const struct sbx_folder *folder,
                         const char *name, const struct sbx_stamp *stamp)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (place->kind == SBX_PLACE_TEXT || place->kind == SBX_PLACE_LINK)
        return sbx_read_in(folder, name, strlen(place->source), &text) == 0 &&
               sbx_equal(sbx_buf_text(&text), place->source);
    return place->kind == SBX_PLACE_COPY || S_ISDIR(stamp->mode) || !stamp->size;
}

/* With the folders on the way to it that hold nothing else. */
static void remove_furniture(const struct sbx_folder *top, const struct sbx_place *place,
                             const char *path)
{
    SBX_AUTO_FREE char *rest = sbx_copy(path);
    for (char *end = rest ? rest + strlen(rest) : NULL; end; end = strrchr(rest, '/')) {
        bool is_itself = !*end;
        *end = 0;
        const char *name = sbx_path_name(rest);
        SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
        struct sbx_stamp stamp;
        if (sbx_folder_of(top, rest, &folder) == 0 && sbx_stamp_of(&folder, name, &stamp) == 0 &&
            stamp.mode &&
            (is_itself ? is_furniture(place, &folder, name, &stamp) : S_ISDIR(stamp.mode)))
            sbx_remove_entry(&folder, name, S_ISDIR(stamp.mode));
    }
}

/* A folder that the sandbox has written in. */
struct written {
    const char *part;
    const char *target;
    size_t first_place; /* that can lie in it */
    char in_memory[32]; /* its name there; empty if it is on the disk */
};

/* Returns whether anything is left. Backwards, so that a folder comes after what it holds. */
static bool clear_furniture(const struct sbx_root *root, const struct written *written,
                            const char *folder)
{
    SBX_AUTO_FOLDER struct sbx_folder top = SBX_NO_FOLDER;
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_folder_open(folder, true, &top) < 0)
        return true;
    for (size_t i = root->count; i-- > written->first_place;) {
        const struct sbx_place *place = &root->places[i];
        const char *path = sbx_relative_to(place->target + 1, written->target + 1);
        if (path && *path && place->kind < SBX_PLACE_EMPTY)
            remove_furniture(&top, place, path);
    }
    return sbx_folder_list(&top, &names) < 0 || names.count;
}

static int seal_folder(const struct sbx_boot *boot, const struct sbx_root *root,
                       const struct written *written, int memory, json_t *origin,
                       struct sbx_error *err)
{
    SBX_AUTO_FREE char *upper = sbx_path_join(boot->folder, written->part);
    SBX_AUTO_FREE char *in_memory = sbx_format("/proc/self/fd/%d/%s", memory, written->in_memory);
    if (!upper || !in_memory)
        return sbx_fail_memory(err);
    if (!clear_furniture(root, written, *written->in_memory ? in_memory : upper))
        return 0;
    if (*written->in_memory && sbx_layers_copy_out(memory, written->in_memory, upper, err) < 0)
        return sbx_fail_within(err, "%s is lost", written->target);
    return sbx_seal_upper(&(struct sbx_sealing){boot->home, origin}, written->part, upper, err);
}

static int seal_image_root(const struct sbx_boot *boot, const struct sbx_sight *sight, int memory,
                           json_t *origin, struct sbx_error *err)
{
    struct written written = {SBX_ROOT_PART, "/", 0, SBX_HOLLOW_BASE_UPPER};
    /* A file system that refused to hold its writes has sent them to memory. */
    SBX_AUTO_FREE char *in_memory = sbx_format("/proc/self/fd/%d/%s", memory, written.in_memory);
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sight->image->upper && sbx_list_folder(in_memory, &names, NULL) == 0 && !names.count)
        *written.in_memory = '\0';
    if (json_object_set(origin, "image", json_object_get(boot->spec->policy, "image")) < 0)
        return sbx_fail_memory(err);
    /* Between two machines, nothing else keeps the image from the collector. */
    return seal_folder(boot, &sight->root, &written, memory, origin, err) < 0
               ? -1
               : sbx_image_root_hold(boot->cache, origin, boot->folder, err);
}

int sbx_kept_seal(const struct sbx_boot *boot, const struct sbx_sight *sight, int memory,
                  json_t *origin, struct sbx_error *err)
{
    int status = sight->image ? seal_image_root(boot, sight, memory, origin, err) : 0;
    for (size_t i = 0; i < SBX_KEPT_FOLDERS; i++) {
        const struct sbx_place *place = find_place(sight, i);
        if (!place)
            continue;
        size_t index = (size_t)(place - sight->root.places);
        struct written written = {folders[i].part, place->target, index + 1};
        if (!place->upper)
            snprintf(written.in_memory, sizeof written.in_memory, "%s%zu",
                     place->layers.count ? SBX_HOLLOW_UPPER : SBX_HOLLOW_SCRATCH, index);
        if (seal_folder(boot, &sight->root, &written, memory, origin, err) < 0)
            status = -1;
    }
    return status;
}

/* Or each checkpoint would grant the limit anew. */
int64_t sbx_kept_disk_allowance(const char *home, const struct sbx_spec *spec)
{
    int64_t limit = sbx_json_int(spec->policy, "disk_mib", 0);
    return limit && spec->origin ? SBX_MAX(1, limit - sbx_holding_size(home, spec->origin) / MIB)
                                 : limit;
}
