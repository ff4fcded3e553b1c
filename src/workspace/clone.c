/* A workspace in copy mode has no overlay to seal, so a checkpoint or a fork copies it. */
#include "base/text.h"
#include "workspace/lineage.h"

int sbx_clone_file(const char *from, const char *to, struct sbx_error *err)
{
    SBX_AUTO(sbx_file_unmap) struct sbx_mapping bytes = {0};
    SBX_AUTO_STREAM struct sbx_stream *file = NULL;
    if (sbx_file_map(from, &bytes, err) < 0 || sbx_file_open(to, SBX_OPEN_NEW, &file, err) < 0)
        return -1;
    return bytes.size ? file->write(file, bytes.data, bytes.size, err) : 0;
}

struct cloning {
    const struct sbx_part *part;
    struct sbx_ledger ledger;
    struct sbx_error *err;
};

static void cloning_free(struct cloning *cloning)
{
    sbx_ledger_free(&cloning->ledger);
}

/* What was no change in the original must be none in the clone. */
static int restamp(struct cloning *self, const struct sbx_folder *to, const char *name,
                   const char *path, const struct sbx_stamp *original)
{
    const struct sbx_sighting *seen = sbx_ledger_find(&self->ledger, path);
    if (!seen || !sbx_same_stamp(original, &seen->own))
        return 0;
    struct sbx_sighting now = *seen;
    if (sbx_stamp_of(to, name, &now.own) < 0)
        return -1;
    sbx_ledger_put(&self->ledger, now);
    return 0;
}

static int clone_folder(struct cloning *self, const struct sbx_folder *from,
                        const struct sbx_folder *to, const char *path, int depth);

static int clone_entry(struct cloning *self, const struct sbx_folder *from,
                       const struct sbx_folder *to, const char *name, const char *path, int depth)
{
    SBX_AUTO_FOLDER struct sbx_folder inner_from = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder inner_to = SBX_NO_FOLDER;
    struct sbx_stamp stamp;
    if (sbx_stamp_of(from, name, &stamp) < 0)
        return sbx_fail_os(self->err, "look at %s", path);
    bool is_folder = S_ISDIR(stamp.mode);
    if (!(is_folder || S_ISREG(stamp.mode) || S_ISLNK(stamp.mode)) ||
        sbx_is_left_out(self->part, path))
        return 0;
    if (is_folder ? sbx_make_folder_in(to, name, stamp.mode) < 0 ||
                        sbx_folder_descend(from, name, depth, &inner_from) < 0 ||
                        sbx_folder_enter(to, name, &inner_to) < 0
                  : sbx_copy_entry(from, name, &stamp, to, name) < 0)
        return sbx_fail_os(self->err, "copy %s", path);
    if (is_folder && clone_folder(self, &inner_from, &inner_to, path, depth + 1) < 0)
        return -1;
    sbx_match_owner(to, name, from, name);
    return sbx_set_modified(to, name, stamp.modified) < 0 ||
                   (!is_folder && restamp(self, to, name, path, &stamp) < 0)
               ? sbx_fail_os(self->err, "copy %s", path)
               : 0;
}

static int clone_folder(struct cloning *self, const struct sbx_folder *from,
                        const struct sbx_folder *to, const char *path, int depth)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_folder_list(from, &names) < 0)
        return sbx_fail_os(self->err, "list the sandbox's %s", path);
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *inner = sbx_relative_join(path, names.items[i]);
        if (!inner)
            return sbx_fail_memory(self->err);
        if (clone_entry(self, from, to, names.items[i], inner, depth) < 0)
            return -1;
    }
    return 0;
}

int sbx_clone_copy(const struct sbx_part *part, const char *from, const char *from_ledger,
                   const char *to, const char *to_ledger, struct sbx_error *err)
{
    SBX_AUTO(cloning_free) struct cloning self = {part, .err = err};
    SBX_AUTO_FOLDER struct sbx_folder source = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder target = SBX_NO_FOLDER;
    if (sbx_clone_file(from_ledger, to_ledger, err) < 0 ||
        sbx_ledger_begin(&self.ledger, to_ledger, err) < 0)
        return -1;
    if (sbx_folder_open(from, true, &source) < 0 || sbx_folder_open(to, false, &target) < 0)
        return sbx_fail_os(err, "copy %s", from);
    sbx_match_owner(&target, "", &source, "");
    return clone_folder(&self, &source, &target, "", 0) < 0 ? -1
                                                            : sbx_ledger_save(&self.ledger, err);
}
