#include "analysis/snapshot.h"

#include <string.h>

#include "base/text.h"

enum {
    LONGEST_EXPANSION = 32767 /* as on Windows */
};

void sbx_snapshot_free(struct sbx_snapshot *snapshot)
{
    sbx_buf_free(&snapshot->bytes);
    json_decref(snapshot->facts);
    free(snapshot->places);
    *snapshot = (struct sbx_snapshot){0};
}

int sbx_snapshot_index(struct sbx_snapshot *snapshot, size_t start, struct sbx_error *err)
{
    struct sbx_reader reader = {(const uint8_t *)snapshot->bytes.data, snapshot->bytes.size, start};
    SBX_AUTO_BUF struct sbx_buf index = {0};
    uint32_t open[SBX_SNAPSHOT_DEEPEST + 1]; /* the folders or keys that the next entry may be in */
    size_t depth = 0;
    for (uint32_t number = 0;; number++) {
        struct sbx_snapshot_place place = {(uint32_t)reader.position, number + 1};
        struct sbx_entry entry = {0};
        bool at_end = reader.position >= reader.size;
        if (!at_end && (!sbx_read_entry(&reader, &entry) || entry.depth > depth ||
                        entry.depth > SBX_SNAPSHOT_DEEPEST))
            return sbx_fail(err, SBX_INTERNAL, "the snapshot is damaged at byte %u", place.offset);
        if (number > SBX_MOST_SNAPSHOT_ENTRIES)
            return sbx_fail(err, SBX_NO_CAPACITY, "the snapshot has more than %d entries",
                            SBX_MOST_SNAPSHOT_ENTRIES);
        sbx_buf_add(&index, &place, sizeof place);
        if (index.failed)
            return sbx_fail_memory(err);
        struct sbx_snapshot_place *places = (void *)index.data;
        while (depth > entry.depth)
            places[open[--depth]].next = number;
        if (at_end) {
            snapshot->count = number;
            snapshot->places = (void *)sbx_buf_take(&index);
            return 0;
        }
        if (sbx_entry_holds_others(&entry))
            open[depth++] = number;
        snapshot->count_of[entry.type]++;
        snapshot->unreadable += entry.unreadable;
    }
}

struct sbx_entry sbx_snapshot_entry(const struct sbx_snapshot *snapshot, uint32_t number)
{
    struct sbx_reader reader = {(const uint8_t *)snapshot->bytes.data, snapshot->bytes.size,
                                snapshot->places[number].offset};
    struct sbx_entry entry = {0};
    sbx_read_entry(&reader, &entry);
    return entry;
}

int sbx_compare_entries(const struct sbx_entry *a, const struct sbx_entry *b)
{
    if (a->type != b->type)
        return (int)a->type - (int)b->type;
    for (size_t i = 0; i < SBX_MIN(a->name_size, b->name_size); i++)
        if (sbx_lower(a->name[i]) != sbx_lower(b->name[i]))
            return sbx_lower(a->name[i]) - sbx_lower(b->name[i]);
    return (int)a->name_size - (int)b->name_size;
}

uint32_t sbx_snapshot_find(const struct sbx_snapshot *snapshot, const char *path)
{
    struct sbx_entry wanted = {sbx_starts_with_any_case(path, "HK") ? SBX_ENTRY_KEY
                                                                    : SBX_ENTRY_FOLDER,
                               .name = path, .name_size = strcspn(path, "\\")};
    for (uint32_t number = 0, end = snapshot->count; number < end;) {
        struct sbx_entry entry = sbx_snapshot_entry(snapshot, number);
        if (sbx_compare_entries(&entry, &wanted) != 0) {
            number = snapshot->places[number].next;
            continue;
        }
        if (!wanted.name[wanted.name_size])
            return number;
        wanted.name += wanted.name_size + 1;
        wanted.name_size = strcspn(wanted.name, "\\");
        end = snapshot->places[number++].next;
    }
    return SBX_NO_ENTRY;
}

json_t *sbx_snapshot_values(const struct sbx_snapshot *snapshot, uint32_t key)
{
    json_t *values = json_object();
    uint32_t end = key == SBX_NO_ENTRY ? 0 : snapshot->places[key].next;
    for (uint32_t number = key + 1; number < end; number = snapshot->places[number].next) {
        struct sbx_entry entry = sbx_snapshot_entry(snapshot, number);
        SBX_AUTO_FREE char *name = entry.type == SBX_ENTRY_VALUE
                                       ? sbx_format("%.*s", (int)entry.name_size, entry.name)
                                       : NULL;
        if (!name)
            continue;
        sbx_to_lower(name);
        json_object_set_new(values, name, sbx_json_from_bytes(entry.text, entry.text_size));
    }
    return values;
}

char *sbx_snapshot_expand(const struct sbx_snapshot *snapshot, const char *text)
{
    struct sbx_buf out = {0};
    while (*text) {
        size_t length = *text == '%' ? strcspn(text + 1, "%") : 0;
        SBX_AUTO_FREE char *name =
            length && text[length + 1] ? sbx_format("%.*s", (int)length, text + 1) : NULL;
        if (name)
            sbx_to_lower(name);
        const char *value = sbx_json_string(json_object_get(snapshot->facts, "variables"), name);
        if (value && out.size + strlen(value) <= LONGEST_EXPANSION) {
            sbx_buf_add_text(&out, value);
            text += length + 2;
        } else {
            sbx_buf_add_char(&out, *text++);
        }
    }
    return sbx_buf_take(&out);
}
