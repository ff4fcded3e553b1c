/* What sbx keeps under its home folder:
 *
 *   runs/ID/sandbox.json, audit.jsonl, out/   the evidence; it stays
 *   live/ID/lock, control, …                  only while the sandbox lives
 *
 * A sandbox is alive exactly while its supervisor holds live/ID/lock. */
#pragma once

#include "base/fs.h"
#include "base/json.h"

/* Of sandbox.json, audit.jsonl, report.json and every result. */
enum {
    SBX_SCHEMA = 1
};

/* Sorts by age: "20261225-063614-207fa9c1". */
char *sbx_new_sandbox_id(void);
bool sbx_is_sandbox_id(const char *text);

char *sbx_run_folder(const char *home, const char *id);
char *sbx_live_folder(const char *home, const char *id);

/* Creates both folders for `record` ({sandbox, name, backend, …}), unless a live sandbox has that
 * name. The lock keeps the sandbox alive. */
int sbx_state_register(const char *home, const json_t *record, struct sbx_file_lock **lock,
                       struct sbx_error *err);
/* Replaces a live sandbox's record, under the same rule for its name. */
int sbx_state_rename(const char *home, const json_t *record, struct sbx_error *err);
/* Just {sandbox} if the record cannot be read. */
json_t *sbx_state_read_record(const char *home, const char *id);
/* Removes the live folder and releases the lock. */
int sbx_state_unregister(const char *home, const char *id, struct sbx_file_lock **lock,
                         struct sbx_error *err);

/* The records of the live sandboxes, oldest first. On the way it clears what dead supervisors left,
 * and adds their ids to `cleared`. Either may be NULL. */
int sbx_state_list_live(const char *home, json_t **records, json_t *cleared, struct sbx_error *err);
/* Only the clearing, which reads no live sandbox's record. */
void sbx_state_clear_abandoned(const char *home);

/* True also when that cannot be told. */
bool sbx_state_is_live(const char *home, const char *id);

/* The id that `selector` (an id or a name) means; with NULL, that of the only live sandbox that
 * is not waiting for its turn. */
int sbx_state_select(const char *home, const char *selector, char **id, struct sbx_error *err);
int sbx_state_select_record(const char *home, const char *selector, json_t **out,
                            struct sbx_error *err);

/* The ids of all runs, oldest first. */
int sbx_state_list_runs(const char *home, struct sbx_names *ids, struct sbx_error *err);
