#include "workspace/journal.h"

#include <string.h>

#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "workspace/descent.h"

enum {
    JOURNAL_VERSION = 1,
    LARGEST_JOURNAL = INT32_MAX
};

/* A step's path as the host's folder and the name in it. */
struct place {
    struct sbx_folder folder;
    char *path;
    const char *name;
};

#define NO_PLACE ((struct place){SBX_NO_FOLDER})

static void place_close(struct place *place)
{
    sbx_folder_close(&place->folder);
    free(place->path);
}

/* Takes `path`. */
static int open_place(const struct sbx_journal *journal, char *path, struct place *out)
{
    if (!(out->path = path))
        return -1;
    out->name = sbx_path_name(path);
    return sbx_folder_of(&journal->visit->host, path, &out->folder);
}

static int open_final(const struct sbx_journal *journal, const struct sbx_step *step,
                      struct place *out)
{
    return open_place(journal, sbx_copy(step->change.path), out);
}

static int open_staged(const struct sbx_journal *journal, const struct sbx_step *step,
                       struct place *out)
{
    const char *outer = journal->steps[step->outermost].change.path;
    return open_place(journal,
                      sbx_format("%.*s.sbx-%08x-%zu%s", (int)(sbx_path_name(outer) - outer), outer,
                                 (unsigned)journal->token, step->outermost,
                                 step->change.path + strlen(outer)),
                      out);
}

static bool is_outermost(const struct sbx_journal *journal, const struct sbx_step *step)
{
    return &journal->steps[step->outermost] == step;
}

char *sbx_journal_path(const char *store)
{
    return sbx_path_join(store, "apply.journal");
}

static int save(const struct sbx_journal *journal, bool is_committed)
{
    SBX_AUTO_BUF struct sbx_buf bytes = {0};
    sbx_buf_add_number(&bytes, JOURNAL_VERSION, 1);
    sbx_buf_add_number(&bytes, is_committed, 1);
    sbx_buf_add_number(&bytes, journal->token, 8);
    sbx_buf_add_number(&bytes, journal->count, 8);
    for (const struct sbx_step *step = journal->steps; step < journal->steps + journal->count;
         step++) {
        sbx_buf_add_path(&bytes, step->change.path);
        sbx_buf_add_number(&bytes, step->outermost, 8);
        sbx_buf_add_stamp(&bytes, &step->change.host);
        sbx_buf_add_stamp(&bytes, &step->change.own);
        sbx_buf_add_stamp(&bytes, &step->made);
    }
    return sbx_replace_file(journal->file, &bytes, journal->visit->err);
}

/* The paths point into the reader's bytes. */
static bool load(struct sbx_journal *journal, struct sbx_reader *reader)
{
    bool is_known = sbx_read_number(reader, 1) == JOURNAL_VERSION;
    journal->is_committed = sbx_read_number(reader, 1);
    journal->token = sbx_read_number(reader, 8);
    size_t count = sbx_read_number(reader, 8);
    if (!is_known || !count || count > reader->size ||
        !(journal->steps = calloc(count, sizeof *journal->steps)))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct sbx_step *step = &journal->steps[i];
        step->change.path = (char *)sbx_read_path(reader);
        step->outermost = sbx_read_number(reader, 8);
        step->change.host = sbx_read_stamp(reader);
        step->change.own = sbx_read_stamp(reader);
        step->made = sbx_read_stamp(reader);
        if (reader->failed || step->outermost > i ||
            !sbx_relative_to(step->change.path, journal->steps[step->outermost].change.path))
            return false;
    }
    journal->count = count;
    return true;
}

/* Removes what is still under a temporary name, and then the journal. */
static int clear(struct sbx_journal *journal, struct sbx_error *err)
{
    for (size_t i = 0; i < journal->count; i++) {
        SBX_AUTO(place_close) struct place staged = NO_PLACE;
        const struct sbx_step *step = &journal->steps[i];
        if (!step->change.own.mode || !is_outermost(journal, step) ||
            open_staged(journal, step, &staged) < 0 || staged.folder.fd < 0)
            continue;
        if (sbx_remove_tree_in(&staged.folder, staged.name, err) < 0)
            return -1;
    }
    journal->count = 0;
    return sbx_remove_tree(journal->file, err);
}

void sbx_journal_close(struct sbx_journal *journal)
{
    if (journal->count && !journal->is_committed)
        clear(journal, NULL);
    free(journal->steps);
    free(journal->file);
}

static int stage(struct sbx_journal *journal, struct sbx_step *step)
{
    struct sbx_visit *visit = journal->visit;
    const struct sbx_change *change = &step->change;
    const char *name = sbx_path_name(change->path);
    SBX_AUTO(place_close) struct place staged = NO_PLACE;
    SBX_AUTO_FOLDER struct sbx_folder own = SBX_NO_FOLDER;
    struct sbx_stamp afterwards;
    if (open_staged(journal, step, &staged) < 0 || !sbx_folder_is_writable(&staged.folder))
        return sbx_fail_at(visit, "change", change->path);
    if (!change->own.mode)
        return 0;
    if (sbx_folder_of(&visit->own, change->path, &own) < 0 ||
        (S_ISDIR(change->own.mode)
             ? sbx_make_folder_in(&staged.folder, staged.name, change->own.mode)
             : sbx_copy_entry(&own, name, &change->own, &staged.folder, staged.name)) < 0 ||
        sbx_stamp_of(&own, name, &afterwards) < 0 ||
        sbx_stamp_of(&staged.folder, staged.name, &step->made) < 0)
        return sbx_fail_at(visit, "write", change->path);
    sbx_match_owner(&staged.folder, staged.name, &staged.folder, change->host.mode ? name : "");
    /* A write that is renamed over a file must not be lost in a power cut, with the old one gone.
     */
    if (change->host.mode && ++journal->replacements <= sbx_most_flushed_singly)
        sbx_flush_entry(&staged.folder, staged.name);
    afterwards.changed = change->own.changed; /* which lending ourselves access moves */
    if (sbx_same_stamp(&afterwards, &change->own)) {
        sbx_stamp_of(&own, name, &step->change.own);
        return 0;
    }
    sbx_fail(visit->err, SBX_CONFLICT, "the sandbox is still writing %s", change->path);
    return sbx_hint(visit->err, "apply again when it has finished");
}

int sbx_journal_stage(struct sbx_journal *journal, const char *store, struct sbx_visit *visit,
                      const struct sbx_changes *changes)
{
    *journal = (struct sbx_journal){visit, sbx_journal_path(store), sbx_random(),
                                    .steps = calloc(changes->count + 1, sizeof *journal->steps)};
    if (!journal->file || !journal->steps)
        return sbx_fail_memory(visit->err);
    size_t outermost = 0;
    for (size_t i = 0; i < changes->count; i++) {
        const struct sbx_change *outer = &journal->steps[outermost].change;
        if (!(changes->items[i].flags & SBX_IS_TAKEN))
            continue;
        if (!S_ISDIR(outer->own.mode) || !sbx_relative_to(changes->items[i].path, outer->path))
            outermost = journal->count;
        journal->steps[journal->count++] = (struct sbx_step){changes->items[i], outermost};
    }
    if (journal->count && save(journal, false) < 0)
        return -1;
    for (size_t i = 0; i < journal->count; i++)
        if (sbx_cancel_check(visit->cancel, visit->err) < 0 ||
            stage(journal, &journal->steps[i]) < 0)
            return sbx_fail_within(visit->err, "nothing was applied");
    if (journal->replacements > sbx_most_flushed_singly)
        sbx_flush_disk(&visit->host);
    return 0;
}

/* Not by its change time, which our own work on another hard link to it moves. */
static bool holds(const struct place *place, const struct sbx_stamp *expected)
{
    struct sbx_stamp now;
    if (sbx_stamp_of(&place->folder, place->name, &now) < 0)
        return false;
    now.changed = expected->changed;
    return sbx_same_stamp(&now, expected);
}

static bool is_replaced_in_one_move(const struct sbx_change *change)
{
    return change->own.mode && !S_ISDIR(change->own.mode) && !S_ISDIR(change->host.mode);
}

static int remove_old(const struct sbx_journal *journal, const struct sbx_step *step)
{
    const struct sbx_change *change = &step->change;
    SBX_AUTO(place_close) struct place final = NO_PLACE;
    if (!change->host.mode || is_replaced_in_one_move(change))
        return 0;
    if (open_final(journal, step, &final) < 0)
        return -1;
    return holds(&final, &change->host)
               ? sbx_remove_entry(&final.folder, final.name, S_ISDIR(change->host.mode))
               : 0;
}

static int move_in(const struct sbx_journal *journal, const struct sbx_step *step)
{
    static const struct sbx_stamp nothing;
    const struct sbx_change *change = &step->change;
    SBX_AUTO(place_close) struct place staged = NO_PLACE;
    SBX_AUTO(place_close) struct place final = NO_PLACE;
    if (!change->own.mode || !is_outermost(journal, step))
        return 0;
    if (open_staged(journal, step, &staged) < 0 || open_final(journal, step, &final) < 0)
        return -1;
    bool replaces = change->host.mode && is_replaced_in_one_move(change);
    bool is_due = holds(&staged, &step->made) && holds(&final, replaces ? &change->host : &nothing);
    return is_due ? sbx_move_entry(&staged.folder, staged.name, &final.folder, final.name, replaces)
                  : 0;
}

/* Whether the sandbox will not see what the host puts in this new folder. */
static bool hides_host(const struct sbx_journal *journal, const char *path)
{
    SBX_AUTO_FREE char *inside = sbx_relative_join(path, "");
    SBX_AUTO_FOLDER struct sbx_folder own = SBX_NO_FOLDER;
    return inside && sbx_folder_of(&journal->visit->own, inside, &own) == 0 && sbx_is_opaque(&own);
}

/* From now on the sandbox counts as having seen what it has given the host. */
static bool enter_as_agreed(const struct sbx_journal *journal, const struct sbx_step *step)
{
    SBX_AUTO(place_close) struct place final = NO_PLACE;
    struct sbx_sighting agreed = {step->change.path, SBX_AGREED, .own = step->change.own};
    if (open_final(journal, step, &final) < 0 || !holds(&final, &step->made) ||
        sbx_stamp_of(&final.folder, final.name, &agreed.host) < 0)
        return false;
    if (S_ISDIR(agreed.own.mode) && hides_host(journal, agreed.path))
        agreed.flags |= SBX_COVERS;
    sbx_ledger_put(journal->visit->ledger, agreed);
    sbx_note_delivery(journal->visit, agreed.path, &agreed.host);
    return true;
}

/* A step that cannot be done does not stop the others; its change stays the sandbox's. */
static int roll_forward(struct sbx_journal *journal, struct sbx_error *left_undone)
{
    struct sbx_visit *visit = journal->visit;
    *left_undone->message = 0;
    for (size_t i = journal->count; i-- > 0;)
        if (remove_old(journal, &journal->steps[i]) < 0 && !*left_undone->message)
            sbx_fail_os(left_undone, "remove %s", journal->steps[i].change.path);
    for (size_t i = 0; i < journal->count; i++) {
        const struct sbx_step *step = &journal->steps[i];
        if (move_in(journal, step) < 0 && !*left_undone->message)
            sbx_fail_os(left_undone, "replace %s", step->change.path);
        if (!enter_as_agreed(journal, step) && !*left_undone->message)
            sbx_fail(left_undone, SBX_CONFLICT, "the host changed %s meanwhile", step->change.path);
    }
    return sbx_ledger_save(visit->ledger, visit->err) < 0 ||
                   sbx_save_deliveries(visit, visit->err) < 0
               ? -1
               : clear(journal, visit->err);
}

/* Where README answers for readme, it must go before that can come. */
static bool has_namesake(const struct sbx_journal *journal, const struct sbx_step *step)
{
    SBX_AUTO(place_close) struct place final = NO_PLACE;
    struct sbx_stamp namesake = {0};
    if (!step->change.host.mode && open_final(journal, step, &final) == 0)
        sbx_stamp_of_namesake(&final.folder, final.name, &namesake);
    for (size_t i = 0; namesake.mode && i < journal->count; i++)
        if (!journal->steps[i].change.own.mode &&
            journal->steps[i].change.host.inode == namesake.inode)
            return false;
    return namesake.mode;
}

int sbx_journal_commit(struct sbx_journal *journal)
{
    struct sbx_visit *visit = journal->visit;
    struct sbx_error left_undone;
    if (!journal->count)
        return 0;
    for (size_t i = 0; i < journal->count; i++) {
        const struct sbx_change *change = &journal->steps[i].change;
        struct sbx_stamp now;
        if (sbx_stamp_at(&visit->host, change->path, &now) < 0 ||
            !sbx_same_stamp(&now, &change->host))
            return sbx_fail(visit->err, SBX_CONFLICT,
                            "no file was applied: the host has just changed %s", change->path);
        if (has_namesake(journal, &journal->steps[i])) {
            sbx_fail(visit->err, SBX_CONFLICT,
                     "no file was applied: the host has %s under another spelling", change->path);
            return sbx_hint(visit->err, "apply the other paths by name");
        }
    }
    if (save(journal, true) < 0)
        return -1;
    journal->is_committed = true;
    if (roll_forward(journal, &left_undone) < 0)
        return sbx_hint(visit->err, "apply again to finish");
    if (!*left_undone.message)
        return 0;
    sbx_fail(visit->err, left_undone.code, "not everything was applied: %s", left_undone.message);
    return sbx_hint(visit->err, "`sbx changes` lists what is left");
}

int sbx_journal_recover(const char *store, struct sbx_visit *visit, const char **note)
{
    SBX_AUTO_BUF struct sbx_buf bytes = {0};
    SBX_AUTO_JOURNAL struct sbx_journal journal = {visit, sbx_journal_path(store)};
    struct sbx_error left_undone;
    *note = NULL;
    if (!sbx_exists(journal.file))
        return 0;
    if (sbx_read_file(journal.file, LARGEST_JOURNAL, &bytes, visit->err) < 0)
        return -1;
    if (!load(&journal, &(struct sbx_reader){(uint8_t *)bytes.data, bytes.size})) {
        sbx_fail(visit->err, SBX_UNSUPPORTED, "%s is damaged, or another version's", journal.file);
        return sbx_hint(visit->err, "remove it, and any .sbx-* files in the workspace");
    }
    *note = journal.is_committed ? "An earlier apply was interrupted, and has now been finished."
                                 : "An earlier apply was interrupted before it changed anything.";
    return journal.is_committed ? roll_forward(&journal, &left_undone)
                                : clear(&journal, visit->err);
}
