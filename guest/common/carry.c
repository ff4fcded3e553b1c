/* A workspace that is carried in, and whose changes are carried back (wire/cargo.h).
 *
 * Each request for changes takes a new look at all files. The host says which look it has seen
 * last, so an answer that was lost is simply part of the next.
 *
 * A checkpoint or a fork replaces the guest. What it knows reaches the next one in a file. */
#include <string.h>

#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "common/method.h"
#include "wire/cargo.h"

/* Each known path has [mark, the look that found it changed, the last look that found it]. */
enum {
    MARK,
    CHANGED_IN,
    FOUND_IN
};

/* Any other mark is a hash of the stamp. */
enum {
    REMOVED,
    FOLDER,
    UNSURE, /* to be sent again after the next look */
    STRANDED,
};

enum {
    COARSEST_TICK_NS = 50000000
};

static const char will_name[] = ".sbx-carried.json";

static struct {
    struct sbx_mutex mutex;
    char *folder;
    json_t *known;
    int64_t looks;
    bool is_leaving; /* so the file must follow each look that is still asked for */
} carried;

static int64_t field(const json_t *entry, size_t which)
{
    return json_integer_value(json_array_get(entry, which));
}

static void set_field(json_t *entry, size_t which, int64_t value)
{
    json_integer_set(json_array_get(entry, which), value);
}

static int64_t mark_of(const struct sbx_stamp *stamp)
{
    const uint64_t parts[] = {stamp->mode, stamp->size, stamp->inode, stamp->modified,
                              stamp->changed};
    /* A second write could get the same time. What has just come in has the host's. */
    if (carried.looks && stamp->changed + COARSEST_TICK_NS > sbx_stamp_clock())
        return UNSURE;
    uint64_t hash = 0;
    for (size_t i = 0; i < SBX_COUNT(parts); i++)
        hash = (hash ^ (hash >> 32) ^ parts[i]) * 0x9E3779B97F4A7C15;
    return (int64_t)(hash | 1ULL << 63);
}

static int note(const char *path, int64_t mark, struct sbx_error *err)
{
    if (!json_object_get(carried.known, path) &&
        json_object_set_new_nocheck(carried.known, path, json_pack("[i, i, i]", REMOVED, 0, 0)) < 0)
        return sbx_fail_memory(err);
    json_t *entry = json_object_get(carried.known, path);
    if (mark != field(entry, MARK) || mark == UNSURE)
        set_field(entry, CHANGED_IN, carried.looks);
    set_field(entry, MARK, mark);
    set_field(entry, FOUND_IN, carried.looks);
    return 0;
}

static int look_in(const struct sbx_folder *folder, const char *path, int depth,
                   const struct sbx_cancel *cancel, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_folder_list(folder, &names) < 0)
        return sbx_fail_os(err, "list %s", *path ? path : carried.folder);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        SBX_AUTO_FREE char *inner_path = sbx_relative_join(path, name);
        SBX_AUTO_FREE char *whole = sbx_path_join(carried.folder, inner_path);
        SBX_AUTO_FOLDER struct sbx_folder inner = SBX_NO_FOLDER;
        struct sbx_stamp stamp;
        if (!whole)
            return sbx_fail_memory(err);
        bool is_known = sbx_glance_at(folder, name, whole, &stamp) == 0;
        if (sbx_equal(name, ".git") || (is_known && !stamp.mode))
            continue;
        if (S_ISDIR(stamp.mode))
            sbx_folder_descend(folder, name, depth + 1, &inner);
        int64_t mark = inner.fd >= 0                                ? FOLDER
                       : S_ISREG(stamp.mode) || S_ISLNK(stamp.mode) ? mark_of(&stamp)
                                                                    : STRANDED;
        if (note(inner_path, mark, err) < 0 ||
            (mark == FOLDER && look_in(&inner, inner_path, depth + 1, cancel, err) < 0))
            return -1;
    }
    return sbx_cancel_check(cancel, err);
}

static char *in_home(const char *name)
{
    SBX_AUTO_FREE char *home = sbx_environment(sbx_has_windows_names ? "USERPROFILE" : "HOME");
    return sbx_path_join(home, name);
}

static int place(struct sbx_cargo_stream *cargo, const struct sbx_cargo_record *record,
                 struct sbx_error *err)
{
    bool is_at_home = sbx_starts_with(record->path, "~/");
    SBX_AUTO_FREE char *path = is_at_home ? in_home(record->path + 2) : sbx_copy(record->path);
    SBX_AUTO_FREE char *parent = sbx_path_parent(path);
    SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
    if (sbx_make_folders(parent, err) < 0)
        return -1;
    if (sbx_folder_open(parent, true, &folder) < 0)
        return sbx_fail_os(err, "open %s", parent);
    return sbx_cargo_read_contents(cargo, record, &folder, sbx_path_name(path), err);
}

static int unload(struct sbx_cargo_stream *cargo, const struct sbx_cargo_record *record,
                  struct sbx_cursor *cursor, struct sbx_error *err)
{
    const char *name = sbx_path_name(record->path);
    if (record->kind == SBX_CARGO_PLACED)
        return place(cargo, record, err);
    bool is_folder = record->kind == SBX_CARGO_FOLDER;
    SBX_AUTO_FREE char *inside = sbx_format("%s%s", record->path, is_folder ? "/" : "");
    if (!inside || sbx_cursor_move(cursor, inside) < 0)
        return sbx_fail_os(err, "create %s", record->path);
    return is_folder ? 0 : sbx_cargo_read_contents(cargo, record, &cursor->folder, name, err);
}

int guest_carry_in(struct sbx_call *call, const json_t *params, json_t **result,
                   struct sbx_error *err)
{
    SBX_LOCKED(&carried.mutex);
    if (carried.folder)
        return sbx_fail(err, SBX_CONFLICT, "the sandbox has a workspace already");
    struct sbx_call_stream from = sbx_call_as_stream(call);
    /* With other times, make would rebuild the wrong things. */
    SBX_AUTO_CARGO_STREAM struct sbx_cargo_stream cargo = {&from.stream, UINT64_MAX,
                                                           .keeps_times = true};
    SBX_AUTO_FOLDER struct sbx_folder top = SBX_NO_FOLDER;
    SBX_AUTO_CURSOR struct sbx_cursor cursor = SBX_CURSOR(&top, true);
    if (!(carried.folder = sbx_current_folder()) || sbx_folder_open(carried.folder, true, &top) < 0)
        return sbx_fail_os(err, "open the working folder");
    for (struct sbx_cargo_record record = {0}; record.kind != SBX_CARGO_END;)
        if (sbx_cargo_read(&cargo, &record, err) < 0 ||
            (record.kind != SBX_CARGO_END && unload(&cargo, &record, &cursor, err) < 0))
            return -1;
    if (sbx_json_bool(params, "comes_back") && (carried.known = json_object()) &&
        look_in(&top, "", 0, sbx_call_cancellation(call), err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:s, s:I, s:I}", "path", carried.folder, "files",
                                   (json_int_t)cargo.records, "bytes", (json_int_t)cargo.bytes),
                         result, err);
}

/* Sorted, so that a folder comes before what it holds. */
static int list_changed(int64_t since, struct sbx_names *paths, struct sbx_error *err)
{
    const char *path = NULL;
    json_t *entry = NULL;
    json_object_foreach(carried.known, path, entry) {
        if (field(entry, FOUND_IN) < carried.looks && note(path, REMOVED, err) < 0)
            return -1;
        if (field(entry, CHANGED_IN) > since && sbx_names_add(paths, sbx_copy(path), err) < 0)
            return -1;
    }
    sbx_names_sort(paths);
    return 0;
}

static int load(struct sbx_cargo_stream *cargo, struct sbx_cursor *cursor, const char *path,
                struct sbx_error *err)
{
    json_t *entry = json_object_get(carried.known, path);
    if (field(entry, MARK) == REMOVED)
        return 0;
    int status =
        field(entry, MARK) == STRANDED || sbx_cursor_move(cursor, path) < 0
            ? 1
            : sbx_cargo_write_entry(cargo, &cursor->folder, sbx_path_name(path), path, false, err);
    if (status <= 0)
        return status;
    if (field(entry, MARK) != STRANDED) /* a program may have it locked */
        set_field(entry, MARK, UNSURE);
    return sbx_cargo_write(cargo, (struct sbx_cargo_record){SBX_CARGO_STRANDED, path}, err);
}

static int write_will(struct sbx_error *err)
{
    SBX_AUTO_FREE char *file = in_home(will_name);
    SBX_AUTO_JSON json_t *will = json_pack("{s:s, s:O, s:I}", "folder", carried.folder, "known",
                                           carried.known, "looks", (json_int_t)carried.looks);
    return will ? sbx_json_write_file(file, will, err) : sbx_fail_memory(err);
}

int guest_carry_back(struct sbx_call *call, const json_t *params, json_t **result,
                     struct sbx_error *err)
{
    (void)result;
    SBX_LOCKED(&carried.mutex);
    if (!carried.known)
        return sbx_fail(err, SBX_CONFLICT, "no workspace was carried into the sandbox");
    struct sbx_call_stream to = sbx_call_as_stream(call);
    SBX_AUTO_CARGO_STREAM struct sbx_cargo_stream cargo = {&to.stream};
    SBX_AUTO_FOLDER struct sbx_folder top = SBX_NO_FOLDER;
    SBX_AUTO_CURSOR struct sbx_cursor cursor = SBX_CURSOR(&top, false);
    SBX_AUTO_NAMES struct sbx_names paths = {0};
    carried.looks++;
    if (sbx_folder_open(carried.folder, true, &top) < 0)
        return sbx_fail_os(err, "open %s", carried.folder);
    if (look_in(&top, "", 0, sbx_call_cancellation(call), err) < 0 ||
        list_changed(sbx_json_int(params, "since", 0), &paths, err) < 0)
        return -1;
    /* Removals go first, for a name that has only changed its letter case. */
    for (size_t i = paths.count; i-- > 0;)
        if (field(json_object_get(carried.known, paths.items[i]), MARK) == REMOVED &&
            sbx_cargo_write(&cargo, (struct sbx_cargo_record){SBX_CARGO_REMOVED, paths.items[i]},
                            err) < 0)
            return -1;
    for (size_t i = 0; i < paths.count; i++)
        if (load(&cargo, &cursor, paths.items[i], err) < 0)
            return -1;
    if (carried.is_leaving && write_will(err) < 0)
        return -1;
    return sbx_cargo_write(
        &cargo, (struct sbx_cargo_record){SBX_CARGO_END, "", .number = (uint64_t)carried.looks},
        err);
}

int guest_carry_leave(struct sbx_call *call, const json_t *params, json_t **result,
                      struct sbx_error *err)
{
    (void)call, (void)params, (void)result;
    SBX_LOCKED(&carried.mutex);
    if (!carried.known)
        return sbx_fail(err, SBX_CONFLICT, "no workspace was carried into the sandbox");
    carried.is_leaving = true;
    return write_will(err);
}

/* The folder itself may be the current one. */
static int empty_folder(const char *path, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_exists(path) && sbx_list_folder(path, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *inner = sbx_path_join(path, names.items[i]);
        if (sbx_remove_tree(inner, err) < 0)
            return -1;
    }
    return 0;
}

int guest_carry_resume(struct sbx_call *call, const json_t *params, json_t **result,
                       struct sbx_error *err)
{
    (void)call, (void)result;
    SBX_LOCKED(&carried.mutex);
    SBX_AUTO_FREE char *file = in_home(will_name);
    SBX_AUTO_JSON json_t *will = NULL;
    if (sbx_json_read_file(file, &will, err) < 0 || sbx_remove_tree(file, err) < 0)
        return -1;
    if (!sbx_json_bool(params, "keeps"))
        return empty_folder(sbx_json_text(will, "folder"), err);
    carried.known = json_incref(json_object_get(will, "known"));
    carried.looks = sbx_json_int(will, "looks", 0);
    return (carried.folder = sbx_copy(sbx_json_text(will, "folder"))) ? 0 : sbx_fail_memory(err);
}
