#include "workspace/posix/sealing.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/debug.h"
#include "base/path.h"
#include "base/posix/file_tree.h"
#include "base/text.h"
#include "workspace/store.h"

enum {
    DEEPEST_STACK = 8, /* each layer makes every look-up of a name dearer */
    ALL_MODE_BITS = 07777,
    BLOCK_SIZE = 512
};

int sbx_sealing_check(const char *home, const json_t *holding, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf why = {0};
    sbx_find_upper_obstacle(home, home, &why);
    if (why.size) {
        sbx_fail(err, SBX_UNSUPPORTED, "checkpoints and forks need overlays, and %s", why.data);
        return sbx_hint(err, "set SBX_HOME to a folder on a local disk, such as a volume");
    }
    const char *part = NULL;
    const json_t *stack = NULL;
    json_object_foreach(json_object_get(holding, "parts"), part, stack) {
        if (json_array_size(stack) < SBX_MOST_LAYERS)
            continue;
        sbx_fail(err, SBX_NO_CAPACITY, "the sandbox has %d layers that cannot be flattened",
                 SBX_MOST_LAYERS);
        return sbx_hint(err, "remove folders that are over %d deep", SBX_DEEPEST_FOLDER);
    }
    return 0;
}

static int merge(const struct sbx_folder *stack, const struct sbx_folder *flat, int depth);

static int merge_folder(const struct sbx_folder *stack, const struct sbx_folder *flat,
                        const char *name, const struct sbx_stamp *stamp, int depth)
{
    SBX_AUTO_FOLDER struct sbx_folder from = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder to = SBX_NO_FOLDER;
    if (mkdirat(flat->fd, name, S_IRWXU) < 0 || sbx_folder_descend(stack, name, depth, &from) < 0 ||
        sbx_folder_enter(flat, name, &to) < 0 || merge(&from, &to, depth + 1) < 0 ||
        (sbx_is_opaque(&from) && fsetxattr(to.fd, SBX_OPAQUE_MARK, "y", 1, 0) < 0))
        return -1;
    sbx_match_owner(flat, name, &from, "");
    return sbx_set_modified(flat, name, stamp->modified) < 0
               ? -1
               : fchmod(to.fd, stamp->mode & ALL_MODE_BITS);
}

/* Files are linked, so this takes no space, and the ledgers still know them. Marks of removal stay,
 * as they still hide what is in the base. */
static int merge(const struct sbx_folder *stack, const struct sbx_folder *flat, int depth)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    int status = sbx_folder_list(stack, &names);
    for (size_t i = 0; status == 0 && i < names.count; i++) {
        const char *name = names.items[i];
        struct sbx_stamp stamp;
        if (sbx_stamp_of(stack, name, &stamp) < 0)
            return -1;
        if (S_ISDIR(stamp.mode))
            status = merge_folder(stack, flat, name, &stamp, depth);
        else if (!stamp.mode)
            status = mknodat(flat->fd, name, S_IFCHR, 0);
        else
            status = linkat(sbx_layer_with(stack, name)->fd, name, flat->fd, name, 0);
    }
    return status;
}

static int record(const struct sbx_sealing *sealing, struct sbx_error *err)
{
    return sealing->file ? sbx_holding_write(sealing->home, sealing->file, sealing->holding, err)
                         : 0;
}

/* Gives the part these layers, or fails and changes nothing. Takes `stack`. */
static int restack(const struct sbx_sealing *sealing, const char *part, json_t *stack,
                   struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *wanted = stack;
    SBX_AUTO_JSON json_t *before = json_incref(sbx_holding_part(sealing->holding, part));
    if (!wanted)
        return sbx_fail_memory(err);
    if (sbx_holding_set_part(sealing->holding, part, wanted, err) == 0 && record(sealing, err) == 0)
        return 0;
    sbx_holding_set_part(sealing->holding, part, before, NULL);
    return -1;
}

static int flatten(const struct sbx_sealing *sealing, const char *part, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_layer_new_path(sealing->home);
    SBX_AUTO_FOLDER struct sbx_folder stack = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder flat = SBX_NO_FOLDER;
    if (sbx_holding_open(sealing->home, sealing->holding, part, &stack, err) < 0 ||
        sbx_make_folder(path, err) < 0)
        return -1;
    if (sbx_folder_open(path, false, &flat) < 0 || merge(&stack, &flat, 0) < 0)
        return sbx_fail_os(err, "flatten the layers of %s", part);
    sbx_match_owner(&flat, "", &stack, "");
    return restack(sealing, part, json_pack("[s]", sbx_path_name(path)), err);
}

/* Moving a folder takes the right to write in it. */
static int make_twin(const char *upper, const char *twin)
{
    struct stat status;
    if (lstat(upper, &status) < 0)
        return -1;
    mode_t mode = (status.st_mode & ALL_MODE_BITS) | S_IRWXU;
    return chmod(upper, mode) < 0 || mkdir(twin, S_IRWXU) < 0 ||
                   chown(twin, status.st_uid, status.st_gid) < 0
               ? -1
               : chmod(twin, mode);
}

/* The new layer joins the stack while it is empty, and then changes places with the upper folder:
 * at no moment does the whole differ from what it was. */
int sbx_seal_upper(const struct sbx_sealing *sealing, const char *part, const char *upper,
                   struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    SBX_AUTO_FREE char *path = sbx_layer_new_path(sealing->home);
    if (!path || !upper)
        return sbx_fail_memory(err);
    if (sbx_list_folder(upper, &names, NULL) == 0 && !names.count)
        return 0;
    if (make_twin(upper, path) < 0)
        return sbx_fail_os(err, "create the layer %s", path);
    json_t *stack = json_pack("[s]", sbx_path_name(path));
    json_array_extend(stack, sbx_holding_part(sealing->holding, part));
    size_t depth = json_array_size(stack);
    if (restack(sealing, part, stack, err) < 0)
        return -1;
    if (renameat2(AT_FDCWD, upper, AT_FDCWD, path, RENAME_EXCHANGE) < 0)
        return sbx_fail_os(err, "move %s to %s", upper, path);
    struct sbx_error why; /* a deep stack is only slower */
    if (depth > DEEPEST_STACK && flatten(sealing, part, &why) < 0)
        sbx_debug(SBX_DEBUG_INFO, "%s", why.message);
    return 0;
}

static int64_t measure(const struct sbx_folder *stack, int depth)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    int64_t total = 0;
    sbx_folder_list(stack, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        SBX_AUTO_FOLDER struct sbx_folder inner = SBX_NO_FOLDER;
        struct stat status = {0};
        fstatat(sbx_layer_with(stack, name)->fd, name, &status, AT_SYMLINK_NOFOLLOW);
        if (!S_ISDIR(status.st_mode))
            total += status.st_blocks * BLOCK_SIZE;
        else if (sbx_folder_descend(stack, name, depth, &inner) == 0)
            total += measure(&inner, depth + 1);
    }
    return total;
}

int64_t sbx_holding_size(const char *home, const json_t *holding)
{
    int64_t total = 0;
    const char *part = NULL;
    const json_t *unused = NULL;
    json_object_foreach(json_object_get(holding, "parts"), part, unused) {
        SBX_AUTO_FOLDER struct sbx_folder stack = SBX_NO_FOLDER;
        if (sbx_holding_open(home, holding, part, &stack, NULL) == 0)
            total += measure(&stack, 0);
    }
    return total;
}
