/* Adds one entry to someone else's configuration file. It only ever inserts text, so whatever was
 * there stays, byte for byte. */
#pragma once

#include "base/json.h"

enum sbx_syntax {
    SBX_JSON, /* comments and trailing commas allowed */
    SBX_TOML,
    SBX_YAML
};

/* `value` is to be found under `name` in the top-level `table`. Those two, and the keys of `value`,
 * are plain words. For TOML and YAML, `value` holds no objects. */
struct sbx_edit_entry {
    enum sbx_syntax syntax;
    const char *table;
    const char *name;
    const json_t *value;
};

/* Takes a file's bytes, which may be none. If something has the entry's name already it sets
 * `present`; otherwise it adds the new bytes to `out`. Refuses what it does not understand. */
int sbx_add_entry(const void *bytes, size_t size, const struct sbx_edit_entry *entry, bool *present,
                  struct sbx_buf *out, struct sbx_error *err);
