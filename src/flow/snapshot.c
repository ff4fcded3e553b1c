#include "flow/snapshot.h"

#include <string.h>

#include "analysis/exclusions.h"
#include "base/path.h"
#include "base/text.h"
#include "base/winpath.h"

enum {
    FORMAT = 1,
    LONGEST_NAME = 64,
    FACTS_SIZE_BYTES = 4,
};

static const char extension[] = ".snapshot";

/* The small files whose contents are compared, so that one that is put back as it was is no change.
 * Reading the system's own would take minutes. */
static const char *const read_files[] = {
    "C:\\Users\\*", "C:\\ProgramData\\*", "C:\\apps\\*", "*\\drivers\\etc\\*",
    "*.ini",        "*.config",           NULL};

static const struct sbx_noise_table *noise_of(const struct sbx_session *session)
{
    return sbx_noise_of(session->backend->is_real_windows);
}

static int receive(struct sbx_call *call, struct sbx_buf *bytes, json_t **answer,
                   struct sbx_error *err)
{
    for (struct sbx_message message; sbx_call_next(call, &message, err) == 0;) {
        if (message.kind == SBX_MESSAGE_REPLY)
            return sbx_json_give(json_incref(message.json), answer, err);
        if (bytes->size + message.size > SBX_LARGEST_SNAPSHOT)
            return sbx_fail(err, SBX_NO_CAPACITY, "the snapshot is larger than %d MB",
                            SBX_LARGEST_SNAPSHOT >> 20);
        sbx_buf_add(bytes, message.data, message.size);
        if (bytes->failed)
            return sbx_fail_memory(err);
    }
    return -1;
}

int sbx_take_snapshot(struct sbx_session *session, const json_t *exclude, struct sbx_snapshot *out,
                      struct sbx_error *err)
{
    const struct sbx_noise_table *noise = noise_of(session);
    json_t *params =
        json_pack("{s:o, s:o, s:b}", "skip", sbx_json_from_list(noise->skipped), "read",
                  sbx_json_from_list(read_files), "saved_text", noise->saves_registry_as_text);
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    SBX_AUTO_JSON json_t *answer = NULL;
    SBX_AUTO_NAMES struct sbx_names exclusions = {0};
    if (sbx_session_transfer(session, "snapshot", params, &call, err) < 0 ||
        receive(call, &out->bytes, &answer, err) < 0 || sbx_snapshot_index(out, 0, err) < 0 ||
        sbx_json_give(json_pack("{s:i, s:O?, s:O?}", "schema", FORMAT, "variables",
                                json_object_get(answer, "variables"), "exclude", exclude),
                      &out->facts, err) < 0)
        return -1;
    /* An unknown variable is refused now, and not by each diff. */
    return sbx_add_exclusions(exclude, out, &exclusions, err);
}

int sbx_diff_into(const struct sbx_change_sink *sink, const struct sbx_session *session,
                  const struct sbx_snapshot *from, const struct sbx_snapshot *to,
                  const json_t *exclude, json_t **out, struct sbx_error *err)
{
    if (sbx_diff_snapshots(from, to, noise_of(session), exclude, sink, out, err) < 0)
        return -1;
    json_object_set_new(*out, "skipped", sbx_json_from_list(noise_of(session)->skipped));
    return 0;
}

int sbx_diff(const struct sbx_session *session, const struct sbx_snapshot *from,
             const struct sbx_snapshot *to, const json_t *exclude, json_t **out,
             struct sbx_error *err)
{
    return sbx_diff_into(NULL, session, from, to, exclude, out, err);
}

int sbx_check_snapshot_name(const char *name, struct sbx_error *err)
{
    if (strlen(name) > LONGEST_NAME)
        return sbx_fail(err, SBX_INVALID_REQUEST, "a snapshot's name has at most %d bytes",
                        LONGEST_NAME);
    if (!sbx_file_name_problem(name))
        return 0;
    sbx_fail(err, SBX_INVALID_REQUEST, "a snapshot cannot be called \"%s\": the name %s", name,
             sbx_file_name_problem(name));
    return sbx_hint(err, "use a plain word, such as before or after");
}

static char *path_of(const struct sbx_session *session, const char *name)
{
    SBX_AUTO_FREE char *file = sbx_format("%s%s", name, extension);
    if (file)
        sbx_to_lower(file);
    return sbx_path_join(session->scratch, file);
}

/* The file is the size of the facts, the facts as JSON, and the entries. */
int sbx_save_snapshot(const struct sbx_session *session, const char *name,
                      const struct sbx_snapshot *snapshot, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = path_of(session, name);
    SBX_AUTO_BUF struct sbx_buf file = {0};
    sbx_buf_add_number(&file, json_dumpb(snapshot->facts, NULL, 0, 0), FACTS_SIZE_BYTES);
    sbx_buf_add_json(&file, snapshot->facts, 0);
    size_t start = snapshot->places[0].offset;
    sbx_buf_add(&file, sbx_buf_text(&snapshot->bytes) + start, snapshot->bytes.size - start);
    return sbx_replace_file(path, &file, err);
}

static int fail_no_snapshot(const struct sbx_session *session, const char *name,
                            struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names files = {0};
    SBX_AUTO_BUF struct sbx_buf names = {0};
    sbx_list_folder(session->scratch, &files, NULL);
    for (size_t i = 0; i < files.count; i++) {
        if (!sbx_ends_with_any_case(files.items[i], extension))
            continue;
        sbx_buf_add_item(&names, ", ", files.items[i]);
        sbx_buf_truncate(&names, names.size - strlen(extension));
    }
    sbx_fail(err, SBX_NOT_FOUND, "this sandbox has no snapshot called %s", name);
    return names.size ? sbx_hint(err, "it has %s", names.data)
                      : sbx_hint(err, "take one with `sbx snapshot`");
}

int sbx_load_snapshot(const struct sbx_session *session, const char *name, struct sbx_snapshot *out,
                      struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = path_of(session, name);
    if (!sbx_exists(path))
        return fail_no_snapshot(session, name, err);
    if (sbx_read_file(path, (size_t)2 * SBX_LARGEST_SNAPSHOT, &out->bytes, err) < 0)
        return -1;
    struct sbx_reader reader = {(const uint8_t *)out->bytes.data, out->bytes.size};
    size_t size = (size_t)sbx_read_number(&reader, FACTS_SIZE_BYTES);
    const char *facts = sbx_read_bytes(&reader, size);
    out->facts = facts ? json_loadb(facts, size, JSON_ALLOW_NUL, NULL) : NULL;
    if (sbx_json_int(out->facts, "schema", 0) != FORMAT) {
        sbx_fail(err, SBX_CONFLICT, "the snapshot %s is damaged, or another version of sbx took it",
                 name);
        return sbx_hint(err, "take it again");
    }
    return sbx_snapshot_index(out, reader.position, err);
}
