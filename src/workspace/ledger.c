#include "workspace/ledger.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "workspace/system.h"

enum {
    LOCK_TIMEOUT_MS = 600000, /* a large apply holds it throughout */
    GROWTH = 1024
};

void sbx_buf_add_stamp(struct sbx_buf *buf, const struct sbx_stamp *stamp)
{
    const uint64_t fields[] = {stamp->mode, stamp->size, stamp->inode, stamp->modified,
                               stamp->changed};
    for (size_t i = 0; i < SBX_COUNT(fields); i++)
        sbx_buf_add_number(buf, fields[i], 8);
}

struct sbx_stamp sbx_read_stamp(struct sbx_reader *reader)
{
    uint64_t fields[5];
    for (size_t i = 0; i < SBX_COUNT(fields); i++)
        fields[i] = sbx_read_number(reader, 8);
    return (struct sbx_stamp){fields[0], fields[1], fields[2], fields[3], fields[4]};
}

void sbx_buf_add_path(struct sbx_buf *buf, const char *path)
{
    sbx_buf_add_number(buf, strlen(path), 4);
    sbx_buf_add(buf, path, strlen(path) + 1);
}

const char *sbx_read_path(struct sbx_reader *reader)
{
    size_t length = sbx_read_number(reader, 4);
    const char *path = sbx_read_bytes(reader, length + 1);
    reader->failed |= !path || strnlen(path, length + 1) != length;
    return reader->failed ? "" : path;
}

void sbx_ledger_free(struct sbx_ledger *ledger)
{
    sbx_file_unlock(&ledger->lock);
    sbx_buf_free(&ledger->unsaved);
    json_decref(ledger->places);
    json_decref(ledger->walked);
    free(ledger->items);
    free(ledger->file);
    *ledger = (struct sbx_ledger){0};
}

const struct sbx_sighting *sbx_ledger_find(const struct sbx_ledger *ledger, const char *path)
{
    const json_t *place = json_object_get(ledger->places, path);
    const struct sbx_sighting *found = place ? &ledger->items[json_integer_value(place)] : NULL;
    return found && !(found->flags & SBX_FORGOTTEN) ? found : NULL;
}

static bool remember(struct sbx_ledger *ledger, struct sbx_sighting sighting)
{
    if (!json_object_get(ledger->places, sighting.path)) {
        if (ledger->count % GROWTH == 0) {
            void *larger = realloc(ledger->items, (ledger->count + GROWTH) * sizeof sighting);
            if (!larger)
                return false;
            ledger->items = larger;
        }
        if (json_object_set_new_nocheck(ledger->places, sighting.path,
                                        json_integer((json_int_t)ledger->count)) < 0)
            return false;
        ledger->count++;
    }
    void *entry = json_object_iter_at(ledger->places, sighting.path);
    sighting.path = json_object_iter_key(entry);
    ledger->items[json_integer_value(json_object_iter_value(entry))] = sighting;
    return true;
}

void sbx_ledger_put(struct sbx_ledger *ledger, struct sbx_sighting sighting)
{
    sbx_buf_add_path(&ledger->unsaved, sighting.path);
    sbx_buf_add_number(&ledger->unsaved, sighting.flags, 1);
    sbx_buf_add_number(&ledger->unsaved, sighting.since, 8);
    sbx_buf_add_stamp(&ledger->unsaved, &sighting.host);
    sbx_buf_add_stamp(&ledger->unsaved, &sighting.own);
    ledger->unsaved.failed |= !remember(ledger, sighting);
}

static int catch_up(struct sbx_ledger *ledger, struct sbx_error *err)
{
    SBX_AUTO(sbx_file_unmap) struct sbx_mapping file = {0};
    struct sbx_file_info info;
    if (sbx_file_info(ledger->file, &info, NULL) == 0 && info.size == ledger->size)
        return 0;
    if (sbx_file_map(ledger->file, &file, err) < 0)
        return -1;
    struct sbx_reader reader = {file.data, file.size, ledger->size};
    if (reader.position < reader.size)
        json_object_clear(ledger->walked);
    while (reader.position < reader.size) {
        struct sbx_sighting sighting = {sbx_read_path(&reader)};
        sighting.flags = sbx_read_number(&reader, 1);
        sighting.since = sbx_read_number(&reader, 8);
        sighting.host = sbx_read_stamp(&reader);
        sighting.own = sbx_read_stamp(&reader);
        if (reader.failed) { /* its writer was killed */
            sbx_file_unmap(&file);
            return sbx_cut_file(ledger->file, ledger->size, err);
        }
        if (!remember(ledger, sighting))
            return sbx_fail_memory(err);
        ledger->size = reader.position;
    }
    return 0;
}

int sbx_ledger_begin(struct sbx_ledger *ledger, const char *file, struct sbx_error *err)
{
    if (!ledger->file)
        *ledger = (struct sbx_ledger){
            .places = json_object(), .walked = json_object(), .file = sbx_copy(file)};
    if (sbx_lock_log(ledger->file, sbx_deadline_in(LOCK_TIMEOUT_MS), &ledger->lock, err) < 0)
        return -1;
    return catch_up(ledger, err);
}

int sbx_ledger_save(struct sbx_ledger *ledger, struct sbx_error *err)
{
    SBX_AUTO_STREAM struct sbx_stream *file = NULL;
    if (ledger->unsaved.failed)
        return sbx_fail_memory(err);
    if (ledger->unsaved.size &&
        (sbx_file_open(ledger->file, SBX_OPEN_APPEND, &file, err) < 0 ||
         file->write(file, ledger->unsaved.data, ledger->unsaved.size, err) < 0))
        return sbx_fail_within(err, "%s", ledger->file);
    ledger->size += ledger->unsaved.size;
    sbx_buf_free(&ledger->unsaved);
    return 0;
}

void sbx_ledger_end(struct sbx_ledger **variable)
{
    struct sbx_ledger *ledger = SBX_TAKE(*variable);
    if (ledger && (ledger->unsaved.size || ledger->unsaved.failed))
        sbx_ledger_free(ledger); /* to be read afresh, without what others cannot know */
    else if (ledger)
        sbx_file_unlock(&ledger->lock);
}
