/* The server's records, in one SQLite database. Other processes may have it open too, as `sbx
 * token` does. For any thread. */
#pragma once

#include "base/json.h"

struct sbx_store;

#define SBX_AUTO_STORE SBX_AUTO(sbx_store_close)

/* Where a server keeps all that it has, under sbx's home. */
char *sbx_server_folder(const char *home);

/* Creates it, or brings it to this version's schema. Refuses a newer one. Every change survives a
 * kill. If `is_durable` it survives a loss of power too, which costs a wait for the disk. */
int sbx_store_open(const char *home, bool is_durable, struct sbx_store **out,
                   struct sbx_error *err);
void sbx_store_close(struct sbx_store **store);

/* Runs one statement. `sql` is a literal, as its address names the prepared statement. Takes
 * `values`, an array with one for each `?`; NULL fails as out of memory. `rows`, which may be NULL,
 * gets an object for each row. A column declared JSON TEXT holds an object. */
int sbx_store_run(struct sbx_store *store, const char *sql, json_t *values, json_t **rows,
                  struct sbx_error *err);
/* Likewise, giving the first row, or NULL if there is none. */
int sbx_store_get(struct sbx_store *store, const char *sql, json_t *values, json_t **row,
                  struct sbx_error *err);

/* Whether it can be read and, after a change that failed, written. */
int sbx_store_check(struct sbx_store *store, struct sbx_error *err);
