#include "server/store.h"

#include <sqlite3.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/text.h"
#include "base/thread.h"
#include "server/schema.h"

enum {
    BUSY_TIMEOUT_MS = 10000
};

struct prepared {
    struct prepared *next;
    const char *sql;
    sqlite3_stmt *statement;
};

struct sbx_store {
    struct sbx_mutex mutex;
    sqlite3 *database;
    struct prepared *prepared;
    bool last_write_failed;
};

char *sbx_server_folder(const char *home)
{
    return sbx_path_join(home, "server");
}

static int fail_with(int code, const char *why, struct sbx_error *err)
{
    return sbx_fail(err, code == SQLITE_FULL ? SBX_NO_CAPACITY : SBX_INTERNAL,
                    "the server's store failed: %s", why);
}

static int fail_in(const struct sbx_store *self, struct sbx_error *err)
{
    return fail_with(sqlite3_errcode(self->database), sqlite3_errmsg(self->database), err);
}

static int execute(const struct sbx_store *self, const char *script, struct sbx_error *err)
{
    return sqlite3_exec(self->database, script, NULL, NULL, NULL) == SQLITE_OK ? 0
                                                                               : fail_in(self, err);
}

static int prepare(struct sbx_store *self, const char *sql, sqlite3_stmt **out,
                   struct sbx_error *err)
{
    struct prepared *entry = self->prepared;
    while (entry && entry->sql != sql)
        entry = entry->next;
    if (!entry) {
        SBX_AUTO_FREE struct prepared *fresh = malloc(sizeof *fresh);
        if (!fresh)
            return sbx_fail_memory(err);
        *fresh = (struct prepared){self->prepared, sql};
        if (sqlite3_prepare_v2(self->database, sql, -1, &fresh->statement, NULL) != SQLITE_OK)
            return fail_in(self, err);
        entry = self->prepared = SBX_TAKE(fresh);
    }
    *out = entry->statement;
    return 0;
}

static int bind_value(sqlite3_stmt *statement, int place, const json_t *value)
{
    if (json_is_null(value))
        return sqlite3_bind_null(statement, place);
    if (json_is_integer(value) || json_is_boolean(value))
        return sqlite3_bind_int64(statement, place,
                                  json_integer_value(value) + json_is_true(value));
    if (json_is_string(value))
        return sqlite3_bind_text(statement, place, json_string_value(value), -1, SQLITE_STATIC);
    char *text = json_dumps(value, JSON_COMPACT);
    return text ? sqlite3_bind_text(statement, place, text, -1, free) : SQLITE_NOMEM;
}

static json_t *read_column(sqlite3_stmt *statement, int column)
{
    const char *declared = sqlite3_column_decltype(statement, column);
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL)
        return json_null();
    if (sbx_equal(declared, "BOOLEAN"))
        return json_boolean(sqlite3_column_int(statement, column));
    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(statement, column));
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return sbx_equal(declared, "JSON TEXT") ? json_loads(text, JSON_ALLOW_NUL, NULL)
                                            : sbx_json_from_text(text);
}

/* Returns SQLite's code. */
static int run_statement(sqlite3_stmt *statement, const json_t *values, json_t *rows)
{
    int code = SQLITE_OK;
    for (size_t i = 0; code == SQLITE_OK && i < json_array_size(values); i++)
        code = bind_value(statement, (int)i + 1, json_array_get(values, i));
    if (code != SQLITE_OK)
        return code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        json_t *row = json_object();
        for (int column = 0; column < sqlite3_column_count(statement); column++)
            json_object_set_new(row, sqlite3_column_name(statement, column),
                                read_column(statement, column));
        if (json_array_append_new(rows, row) < 0)
            return SQLITE_NOMEM;
    }
    return code == SQLITE_DONE ? SQLITE_OK : code;
}

int sbx_store_run(struct sbx_store *store, const char *sql, json_t *values, json_t **rows,
                  struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *owned = values;
    SBX_AUTO_JSON json_t *found = json_array();
    sqlite3_stmt *statement = NULL;
    if (!values)
        return sbx_fail_memory(err);
    SBX_LOCKED(&store->mutex);
    if (prepare(store, sql, &statement, err) < 0)
        return -1;
    int code = run_statement(statement, values, found);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    if (!sqlite3_stmt_readonly(statement))
        store->last_write_failed = code != SQLITE_OK;
    if (code != SQLITE_OK)
        return fail_with(code, sqlite3_errstr(code), err);
    return rows ? sbx_json_give(SBX_TAKE(found), rows, err) : 0;
}

int sbx_store_get(struct sbx_store *store, const char *sql, json_t *values, json_t **row,
                  struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *rows = NULL;
    if (sbx_store_run(store, sql, values, &rows, err) < 0)
        return -1;
    *row = json_incref(json_array_get(rows, 0));
    return 0;
}

int sbx_store_check(struct sbx_store *store, struct sbx_error *err)
{
    sbx_lock(&store->mutex);
    bool was_writable = !store->last_write_failed;
    sbx_unlock(&store->mutex);
    /* A server that is not ready is sent no work, so nothing else would try to write again. */
    return sbx_store_run(
        store, was_writable ? "SELECT 1 FROM tokens LIMIT 1" : "PRAGMA application_id = 0",
        json_array(), NULL, err);
}

/* In one transaction, which closing the database undoes. */
static int migrate(struct sbx_store *self, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *row = NULL;
    if (execute(self, "BEGIN IMMEDIATE", err) < 0 ||
        sbx_store_get(self, "PRAGMA user_version", json_array(), &row, err) < 0)
        return -1;
    int64_t found = sbx_json_int(row, "user_version", 0);
    int version = 0;
    for (; sbx_migrations[version]; version++) {
        char mark[40];
        snprintf(mark, sizeof mark, "PRAGMA user_version = %d", version + 1);
        if (version >= found &&
            (execute(self, sbx_migrations[version], err) < 0 || execute(self, mark, err) < 0))
            return -1;
    }
    if (found <= version)
        return execute(self, "COMMIT", err);
    sbx_fail(err, SBX_UNSUPPORTED, "its schema has version %lld, and this sbx knows up to %d",
             (long long)found, version);
    return sbx_hint(err, "use the newer sbx that wrote it");
}

/* SQLite does not wait for another process that is doing the same to a new database. */
static int use_write_ahead_log(const struct sbx_store *self, struct sbx_error *err)
{
    int64_t deadline = sbx_deadline_in(BUSY_TIMEOUT_MS);
    while (execute(self, "PRAGMA journal_mode = WAL", err) < 0) {
        if (sqlite3_errcode(self->database) != SQLITE_BUSY || sbx_now() > deadline)
            return -1;
        sbx_sleep(1);
    }
    return 0;
}

int sbx_store_open(const char *home, bool is_durable, struct sbx_store **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_server_folder(home);
    SBX_AUTO_FREE char *path = sbx_path_join(folder, "server.db");
    SBX_AUTO_STORE struct sbx_store *self = calloc(1, sizeof *self);
    if (!self || !path)
        return sbx_fail_memory(err);
    if (sbx_make_folders(folder, err) < 0)
        return -1;
    if (sqlite3_open(path, &self->database) != SQLITE_OK) {
        fail_in(self, err);
        return sbx_fail_within(err, "%s", path);
    }
    sqlite3_busy_timeout(self->database, BUSY_TIMEOUT_MS);
    if (use_write_ahead_log(self, err) < 0 ||
        execute(self, is_durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL",
                err) < 0 ||
        migrate(self, err) < 0)
        return sbx_fail_within(err, "%s", path);
    *out = SBX_TAKE(self);
    return 0;
}

void sbx_store_close(struct sbx_store **store)
{
    SBX_AUTO_FREE struct sbx_store *self = SBX_TAKE(*store);
    if (!self)
        return;
    while (self->prepared) {
        SBX_AUTO_FREE struct prepared *entry = self->prepared;
        self->prepared = entry->next;
        sqlite3_finalize(entry->statement);
    }
    sqlite3_close(self->database);
}
