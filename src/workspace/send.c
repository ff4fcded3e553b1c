/* Sends a workspace to a guest, and enters each file in the ledger as unchanged and dropped. */
#include "base/path.h"
#include "base/text.h"
#include "wire/cargo.h"
#include "workspace/cargo.h"

int sbx_carried_make_store(const json_t *record, const char *run, struct sbx_workspace **out,
                           struct sbx_error *err)
{
    static const char *const folders[] = {"files", SBX_INCOMING_FOLDER, SBX_CARRIED_MARK};
    SBX_AUTO_FREE char *store = sbx_store_folder(run);
    SBX_AUTO_FREE char *file = sbx_path_join(store, SBX_RECORD_FILE);
    for (size_t i = 0; i < SBX_COUNT(folders); i++) {
        SBX_AUTO_FREE char *folder = sbx_path_join(store, folders[i]);
        if (sbx_make_folders(folder, err) < 0)
            return -1;
    }
    return sbx_json_write_file(file, record, err) < 0 ? -1 : sbx_workspace_open(run, out, err);
}

static int send_files(const struct sbx_cargo *cargo, const char *run, struct sbx_cargo_stream *to,
                      struct sbx_error *err)
{
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    SBX_AUTO_VISIT struct sbx_visit visit = SBX_NO_VISIT;
    SBX_AUTO_CURSOR struct sbx_cursor cursor = SBX_CURSOR(&visit.host, false);
    if (sbx_carried_make_store(cargo->record, run, &workspace, err) < 0 ||
        sbx_visit_begin(&workspace->store->files, &visit, err) < 0)
        return -1;
    for (size_t i = 0; i < cargo->paths.count; i++) {
        struct sbx_sighting seen = {cargo->paths.items[i], SBX_AGREED | SBX_DROPPED};
        const char *name = sbx_path_name(seen.path);
        if (sbx_cursor_move(&cursor, seen.path) < 0 ||
            sbx_stamp_of(&cursor.folder, name, &seen.host) < 0)
            return sbx_fail_at(&visit, "look at", seen.path);
        if (!seen.host.mode) /* removed while the sandbox was booting */
            continue;
        int status = sbx_cargo_write_entry(to, &cursor.folder, name, seen.path, false, err);
        if (status > 0) {
            sbx_fail_at(&visit, "read", seen.path);
            return sbx_hint(err, "--deny leaves it out");
        }
        if (status < 0 || sbx_cancel_check(cargo->cancel, err) < 0)
            return -1;
        seen.own = seen.host;
        sbx_ledger_put(visit.ledger, seen);
    }
    return sbx_ledger_save(visit.ledger, err);
}

static int inject(const json_t *item, struct sbx_cargo_stream *to, struct sbx_error *err)
{
    const char *from = sbx_json_text(item, "from");
    SBX_AUTO_FREE char *parent = sbx_path_parent(from);
    SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
    int status =
        !parent || sbx_folder_open(parent, false, &folder) < 0
            ? 1
            : sbx_cargo_write_entry(to, &folder, sbx_path_name(from), sbx_json_text(item, "to"),
                                    sbx_json_bool(item, "is_placed"), err);
    return status > 0 ? sbx_fail_os(err, "read %s", from) : status;
}

int sbx_cargo_send(const struct sbx_cargo *cargo, const char *run, struct sbx_stream *to,
                   struct sbx_error *err)
{
    SBX_AUTO_CARGO_STREAM struct sbx_cargo_stream stream = {to};
    if (cargo->record && send_files(cargo, run, &stream, err) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(cargo->injected); i++)
        if (inject(json_array_get(cargo->injected, i), &stream, err) < 0)
            return -1;
    return sbx_cargo_write(&stream, (struct sbx_cargo_record){SBX_CARGO_END, ""}, err);
}
