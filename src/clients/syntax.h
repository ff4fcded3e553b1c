/* Between edit.c and the reader of each syntax. A reader gets UTF-8 with \n line ends. */
#pragma once

#include "clients/edit.h"

enum {
    SBX_DEEPEST_NESTING = 200
};

/* Starts zeroed. */
struct sbx_edit_plan {
    bool present;
    size_t at; /* where `text` goes */
    struct sbx_buf text;
    size_t comma_at; /* unless zero, where a comma goes; not after `at` */
};

int sbx_plan_json(const char *text, const struct sbx_edit_entry *entry, struct sbx_edit_plan *plan,
                  struct sbx_error *err);
int sbx_plan_toml(const char *text, const struct sbx_edit_entry *entry, struct sbx_edit_plan *plan,
                  struct sbx_error *err);
int sbx_plan_yaml(const char *text, const struct sbx_edit_entry *entry, struct sbx_edit_plan *plan,
                  struct sbx_error *err);

/* Where a key leads, seen from the entry. */
enum sbx_place {
    SBX_AT_ROOT,
    SBX_AT_TABLE,
    SBX_AT_ENTRY,
    SBX_ELSEWHERE
};
/* `key` is NULL for one that is not text. */
enum sbx_place sbx_place_of_key(const struct sbx_edit_entry *entry, enum sbx_place parent,
                                const char *key);
/* Likewise for a key in double quotes, which may hold escapes. */
enum sbx_place sbx_place_of_quoted_key(const struct sbx_edit_entry *entry, enum sbx_place parent,
                                       const char *start, const char *end);

/* Names the line but quotes nothing from it: these files hold secrets. Returns -1. */
int sbx_fail_on_line(struct sbx_error *err, const char *text, const char *at, const char *problem);

/* A line for each of the value's members. JSON's strings and arrays are TOML's and YAML's too. */
void sbx_buf_add_members(struct sbx_buf *out, const json_t *value, size_t indent,
                         const char *separator);
