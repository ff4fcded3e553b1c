/* Snapshots written as lines, for the tests of what reads them. */
#pragma once

#include "unit/json_text.h"

#include "analysis/snapshot_diff.h"
#include "wire/wine_registry.h"

#define LINES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* As wire/snapshot.h describes it, whatever the name and the text hold. */
static inline void add_entry(struct sbx_buf *out, const struct sbx_entry *entry)
{
    sbx_buf_add_number(out, entry->type, 1);
    sbx_buf_add_number(out, entry->unreadable, 1);
    sbx_buf_add_number(out, entry->depth, 2);
    sbx_buf_add_number(out, entry->name_size, 2);
    sbx_buf_add_number(out, entry->text_size, 2);
    if (!sbx_entry_holds_others(entry))
        sbx_buf_add_number(out, entry->digest, 8);
    if (entry->type == SBX_ENTRY_FILE) {
        sbx_buf_add_number(out, entry->stamp, 8);
        sbx_buf_add_number(out, entry->size, 8);
    }
    sbx_buf_add(out, entry->name, entry->name_size);
    sbx_buf_add(out, entry->text, entry->text_size);
}

/* A line is a path, whose folders or keys are made as needed, and then one of: a backslash; for a
 * file,
 * "=SIZE,STAMP,DIGEST" or less; for a value, "=TEXT"; for what is unreadable, "\!". */
static inline void add_line(struct sbx_buf *out, const char *previous, const char *line)
{
    bool in_registry = *line == 'H';
    const char *name = line;
    size_t depth = 0;
    for (size_t length; name[length = strcspn(name, "\\=")] == '\\'; name += length + 1, depth++)
        if (strncmp(previous, line, (size_t)(name - line) + length + 1) != 0)
            add_entry(out, &(struct sbx_entry){in_registry ? SBX_ENTRY_KEY : SBX_ENTRY_FOLDER,
                                               name[length + 1] == '!', depth, name, length});
    if (!*name || *name == '!')
        return;
    struct sbx_entry entry = {in_registry ? SBX_ENTRY_VALUE : SBX_ENTRY_FILE, false, depth, name,
                              strcspn(name, "=")};
    char *rest = (char *)name + entry.name_size + (name[entry.name_size] != '\0');
    if (in_registry) {
        entry.text = rest;
        entry.text_size = strlen(rest);
        entry.digest = sbx_digest(0, rest, entry.text_size);
    }
    uint64_t *numbers[] = {&entry.size, &entry.stamp, &entry.digest};
    for (size_t i = 0; !in_registry && i < SBX_COUNT(numbers); i++)
        *numbers[i] = strtoull(rest + (*rest == ','), &rest, 10);
    add_entry(out, &entry);
}

static inline struct sbx_snapshot snapshot_of(const char *const *lines)
{
    struct sbx_error err;
    struct sbx_snapshot snapshot = {
        .facts =
            json_of("{'variables': {'temp': 'C:\\\\T', 'programfiles': 'C:\\\\Program Files'}}")};
    for (const char *previous = ""; *lines; previous = *lines++)
        add_line(&snapshot.bytes, previous, *lines);
    assert_ok(sbx_snapshot_index(&snapshot, 0, &err));
    return snapshot;
}

static inline json_t *diff_of(const char *const *before, const char *const *after,
                              const struct sbx_noise_table *noise, const char *exclude)
{
    struct sbx_error err;
    SBX_AUTO_SNAPSHOT struct sbx_snapshot from = snapshot_of(before);
    SBX_AUTO_SNAPSHOT struct sbx_snapshot to = snapshot_of(after);
    SBX_AUTO_JSON json_t *paths = exclude ? json_pack("[s]", exclude) : NULL;
    json_t *diff = NULL;
    assert_ok(sbx_diff_snapshots(&from, &to, noise, paths, NULL, &diff, &err));
    return diff;
}
