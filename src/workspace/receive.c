/* Takes a guest's changes into the store of a carried workspace. The guest is hostile. */
#include <errno.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "base/winpath.h"
#include "wire/cargo.h"
#include "workspace/cargo.h"
#include "workspace/guarded.h"

enum {
    LARGEST_GIB = 8,
    LONGEST_LINUX_NAME = 255,
    USUAL_MODE = 0644
};

struct receipt {
    struct sbx_visit visit;
    struct sbx_cargo_stream cargo;
    struct sbx_cursor own;
    struct sbx_cursor host;
    struct sbx_folder incoming; /* where a file is until it is whole */
    uint64_t began;             /* when the workspace was sent */
    bool from_windows;
    struct sbx_shortlist stranded;
};

static void receipt_close(struct receipt *self)
{
    sbx_cursor_close(&self->own);
    sbx_cursor_close(&self->host);
    sbx_folder_close(&self->incoming);
    sbx_cargo_stream_free(&self->cargo);
    sbx_shortlist_free(&self->stranded);
    sbx_visit_end(&self->visit);
}

bool sbx_workspace_is_carried(const char *run)
{
    return sbx_exists_in(run, SBX_WORKSPACE_FOLDER "/" SBX_CARRIED_MARK);
}

bool sbx_lacks_changes(const struct sbx_workspace_store *store)
{
    return store->files.is_copy && sbx_exists_in(store->folder, SBX_INCOMING_FOLDER);
}

static bool can_come_back(const struct receipt *self, const struct sbx_cargo_record *record)
{
    bool has_windows = self->from_windows || sbx_has_windows_names;
    SBX_AUTO_FREE char *names = sbx_copy(record->path);
    if (!names || record->kind == SBX_CARGO_STRANDED || record->kind == SBX_CARGO_PLACED ||
        (record->kind == SBX_CARGO_LINK && has_windows))
        return false;
    for (char *slash = names; slash;) {
        slash = strrchr(names, '/');
        const char *name = slash ? slash + 1 : names;
        if (sbx_is_git_name(name) ||
            (has_windows ? sbx_file_name_problem(name) != NULL : strlen(name) > LONGEST_LINUX_NAME))
            return false;
        if (slash)
            *slash = 0;
    }
    return true;
}

static int fail_to_keep(const struct receipt *self, const char *path)
{
    return sbx_fail_os(self->visit.err, "keep the sandbox's %s", path);
}

static int clear_place(struct receipt *self, const char *path, const struct sbx_stamp *old)
{
    const char *name = sbx_path_name(path);
    if (S_ISDIR(old->mode))
        return sbx_remove_tree_in(&self->own.folder, name, self->visit.err);
    return old->mode && sbx_remove_entry(&self->own.folder, name, false) < 0
               ? fail_to_keep(self, path)
               : 0;
}

/* While a file counts as dropped by us, its absence is no change. */
static int take_removal(struct receipt *self, const char *path, const struct sbx_stamp *old)
{
    const struct sbx_sighting *seen = sbx_ledger_find(self->visit.ledger, path);
    if (seen && seen->flags & SBX_DROPPED) {
        struct sbx_sighting now = *seen;
        now.flags &= ~(uint64_t)SBX_DROPPED;
        sbx_ledger_put(self->visit.ledger, now);
    }
    return clear_place(self, path, old);
}

/* A file that was only touched is no change, whatever the host does to its own later. And an
 * ignored one, which the guest never got, conflicts only if the host has changed it since. */
static void enter_in_ledger(struct receipt *self, const char *path)
{
    const char *name = sbx_path_name(path);
    const struct sbx_sighting *seen = sbx_ledger_find(self->visit.ledger, path);
    struct sbx_sighting now = {path};
    if (sbx_cursor_move(&self->host, path) < 0 ||
        sbx_stamp_of(&self->host.folder, name, &now.host) < 0 ||
        sbx_stamp_of(&self->own.folder, name, &now.own) < 0 || !now.host.mode ||
        S_ISDIR(now.host.mode))
        return;
    if (seen ? !sbx_same_stamp(&now.host, &seen->host)
             : now.host.changed >= self->began ||
                   sbx_is_denied_by_name(self->visit.part->deny_names, &self->host.folder, name))
        return;
    if (now.own.mode == now.host.mode && now.own.size == now.host.size &&
        sbx_same_contents(&self->own.folder, &self->host.folder, name))
        now.flags = SBX_AGREED;
    sbx_ledger_put(self->visit.ledger, now);
}

/* Windows knows no modes, so a script stays as executable as it is on the host. */
static uint64_t mode_on_host(struct receipt *self, const char *path)
{
    struct sbx_stamp host = {0};
    if (sbx_cursor_move(&self->host, path) == 0)
        sbx_stamp_of(&self->host.folder, sbx_path_name(path), &host);
    return S_ISREG(host.mode) ? host.mode : USUAL_MODE;
}

static int take_contents(struct receipt *self, struct sbx_cargo_record record,
                         const struct sbx_stamp *old)
{
    const char *name = sbx_path_name(record.path);
    struct sbx_stamp fresh;
    if (self->from_windows)
        record.mode = mode_on_host(self, record.path);
    if (sbx_cargo_read_contents(&self->cargo, &record, &self->incoming, name, self->visit.err) < 0)
        return -1;
    if (sbx_stamp_of(&self->incoming, name, &fresh) < 0)
        return fail_to_keep(self, record.path);
    /* The stamp of the one that we have may say that it has been applied. */
    bool is_known = fresh.mode == old->mode && fresh.size == old->size &&
                    sbx_same_contents(&self->incoming, &self->own.folder, name);
    if (!is_known && clear_place(self, record.path, old) < 0)
        return -1;
    if (!is_known && sbx_move_entry(&self->incoming, name, &self->own.folder, name, false) == 0) {
        enter_in_ledger(self, record.path);
        return 0;
    }
    if ((!is_known && errno != EEXIST) || sbx_remove_entry(&self->incoming, name, false) < 0)
        return fail_to_keep(self, record.path);
    if (!is_known)
        sbx_shortlist_add(&self->stranded, record.path);
    return 0;
}

static int pass_over(struct receipt *self, const struct sbx_cargo_record *record)
{
    bool has_contents = record->kind == SBX_CARGO_FILE || record->kind == SBX_CARGO_LINK ||
                        record->kind == SBX_CARGO_PLACED;
    if (record->kind != SBX_CARGO_REMOVED)
        sbx_shortlist_add(&self->stranded, record->path);
    return has_contents ? sbx_cargo_read_contents(&self->cargo, record, NULL, "", self->visit.err)
                        : 0;
}

static int take(struct receipt *self, const struct sbx_cargo_record *record)
{
    bool is_folder = record->kind == SBX_CARGO_FOLDER;
    SBX_AUTO_FREE char *place = sbx_format("%s%s", record->path, is_folder ? "/" : "");
    struct sbx_stamp old;
    if (!place || !can_come_back(self, record))
        return pass_over(self, record);
    /* EEXIST: this host has the name in another letter case. */
    if (sbx_cursor_move(&self->own, place) < 0)
        return errno == EEXIST ? pass_over(self, record) : fail_to_keep(self, record->path);
    if (is_folder)
        return 0;
    if (sbx_stamp_of(&self->own.folder, sbx_path_name(record->path), &old) < 0)
        return fail_to_keep(self, record->path);
    return record->kind == SBX_CARGO_REMOVED ? take_removal(self, record->path, &old)
                                             : take_contents(self, *record, &old);
}

/* The ledger's entry for "" has the guest's last look that has arrived whole. */
static int take_all(struct receipt *self, const struct sbx_homecoming *source)
{
    struct sbx_error *err = self->visit.err;
    const struct sbx_sighting *last = sbx_ledger_find(self->visit.ledger, "");
    struct sbx_cargo_record record;
    if (source->ask(source->context, last ? (int64_t)last->since : 0, &self->cargo.stream, err) < 0)
        return -1;
    while (sbx_cargo_read(&self->cargo, &record, err) == 0) {
        if (record.kind == SBX_CARGO_END) {
            sbx_ledger_put(self->visit.ledger, (struct sbx_sighting){"", .since = record.number});
            return 0;
        }
        if (take(self, &record) < 0)
            break;
    }
    return -1;
}

static void note_stranded(struct receipt *self, json_t *result)
{
    if (self->stranded.count && result)
        sbx_json_append(result, "notes",
                        sbx_json_format("Left in the sandbox, being locked, no ordinary file or of "
                                        "a name that cannot be used: %s.",
                                        sbx_shortlist_finish(&self->stranded)));
}

int sbx_workspace_receive(const char *run, const struct sbx_homecoming *source, json_t *result,
                          struct sbx_error *err)
{
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    SBX_AUTO(receipt_close)
    struct receipt self = {SBX_NO_VISIT,
                           {.room = (uint64_t)LARGEST_GIB << 30},
                           SBX_CURSOR(&self.visit.own, true),
                           SBX_CURSOR(&self.visit.host, false),
                           SBX_NO_FOLDER,
                           .from_windows = source->from_windows};
    if (sbx_workspace_open(run, &workspace, err) < 0 ||
        sbx_visit_begin(&workspace->store->files, &self.visit, err) < 0)
        return -1;
    self.began = (uint64_t)sbx_json_int(workspace->store->record, "since", 0);
    SBX_AUTO_FREE char *incoming = sbx_path_join(workspace->store->folder, SBX_INCOMING_FOLDER);
    if (sbx_remove_tree(incoming, err) < 0 || sbx_make_folder(incoming, err) < 0)
        return -1;
    if (sbx_folder_open(incoming, true, &self.incoming) < 0)
        return sbx_fail_os(err, "open %s", incoming);
    int status = take_all(&self, source);
    if (sbx_ledger_save(self.visit.ledger, status < 0 ? NULL : err) < 0 || status < 0)
        return -1;
    note_stranded(&self, result);
    sbx_folder_close(&self.incoming);
    return sbx_remove_tree(incoming, err);
}
