/* Writing controls down, or finding one again. */
#include "hook/hook.h"

#include <wchar.h>

struct node *begin_item(struct walk *walk, const struct hook_record *parent,
                        enum sbx_control_type type, int index)
{
    struct node *node = &walk->node;
    node->record = (struct hook_record){
        .identity = (uint64_t)index,
        .window = parent->window,
        .part = HOOK_ITEM,
        .index = index,
        .depth = parent->depth + 1,
        .type = type,
        .state = parent->state & (SBX_UI_DISABLED | SBX_UI_BLOCKED),
    };
    node->name[0] = node->id[0] = walk->text[0] = L'\0';
    node->value = NULL;
    return node;
}

static bool is_same(const struct hook_record *a, const struct hook_record *b)
{
    return a->window == b->window && a->part == b->part && a->type == b->type &&
           a->handle == b->handle && a->identity == b->identity && a->index == b->index;
}

static void write_down(struct walk *walk)
{
    struct node *node = &walk->node;
    struct hook_record *record = &node->record;
    const wchar_t *texts[] = {node->name, node->id, node->value};
    const size_t limits[] = {ARRAYSIZE(node->name) - 1, ARRAYSIZE(node->id) - 1,
                             SBX_UI_LONGEST_VALUE};
    size_t size = sizeof *record;
    for (size_t i = 0; i < ARRAYSIZE(texts); i++) {
        size_t length = texts[i] ? wcsnlen(texts[i], limits[i]) : 0;
        if (length == limits[i] && (texts[i] != node->value || texts[i][length]))
            record->state |= SBX_UI_TRUNCATED;
        record->lengths[i] = texts[i] ? (int32_t)length : HOOK_NO_TEXT;
        size += length * sizeof(wchar_t);
    }

    struct hook_exchange *exchange = walk->exchange;
    if (walk->count++ == SBX_UI_MOST_CONTROLS || size > HOOK_DATA_SIZE - exchange->size) {
        exchange->truncated = walk->stopped = true;
        return;
    }
    wchar_t *at = exchange->data + exchange->size / sizeof(wchar_t);
    memcpy(at, record, sizeof *record);
    at += sizeof *record / sizeof(wchar_t);
    for (size_t i = 0; i < ARRAYSIZE(texts); i++)
        if (texts[i])
            at = wmemcpy(at, texts[i], record->lengths[i]) + record->lengths[i];
    exchange->size += (uint32_t)size;
}

void emit(struct walk *walk)
{
    if (walk->stopped)
        return;
    if (!walk->wanted) {
        write_down(walk);
    } else if (is_same(&walk->node.record, walk->wanted)) {
        walk->found = walk->node.record;
        walk->stopped = true;
    }
}

/* FNV-1a */
uint64_t identity_of(const wchar_t *name, uint64_t salt)
{
    const uint64_t prime = 0x100000001B3;
    uint64_t hash = (0xCBF29CE484222325 ^ salt) * prime;
    for (; *name; name++)
        hash = (hash ^ *name) * prime;
    return hash;
}
