#include "windows/ui/records.h"

#include <string.h>

void record_copy_free(struct record_copy *copy)
{
    free(copy->name);
    free(copy->id);
    free(copy->value);
}

static uint16_t *read_text(struct sbx_reader *reader, int32_t length)
{
    if (length == HOOK_NO_TEXT)
        return NULL;
    size_t count = (uint32_t)length;
    const uint16_t *shared = sbx_read_bytes(reader, count * sizeof *shared);
    uint16_t *text =
        shared && count <= SBX_UI_LONGEST_VALUE ? calloc(count + 1, sizeof *text) : NULL;
    reader->failed |= !text;
    for (size_t from = 0, to = 0; text && from < count; from++)
        if (shared[from] != '\r' || from + 1 == count || shared[from + 1] != '\n')
            text[to++] = shared[from];
    return text;
}

bool record_read(struct sbx_reader *reader, struct record_copy *out)
{
    struct hook_record *record = &out->record;
    const void *shared = sbx_read_bytes(reader, sizeof *record);
    if (!shared)
        return false;
    memcpy(record, shared, sizeof *record);
    record->type = record->type < SBX_UI_TYPE_COUNT ? record->type : SBX_UI_PANE;
    record->state &= ~SBX_UI_UNREAD;
    record->depth = SBX_MIN(record->depth, SBX_UI_DEEPEST);
    if (record->part == HOOK_FOREIGN_WINDOW)
        return true;
    out->name = read_text(reader, record->lengths[0]);
    out->id = read_text(reader, record->lengths[1]);
    out->value = read_text(reader, record->lengths[2]);
    return !reader->failed && out->name && out->id;
}
