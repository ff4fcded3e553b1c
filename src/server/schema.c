#include "server/schema.h"

#include <stddef.h>

/* Add to the end; never change one that has been released. Times are RFC 3339, in UTC. */
const char *const sbx_migrations[] = {
    "CREATE TABLE tokens ("
    "  id TEXT PRIMARY KEY,"
    "  hash TEXT NOT NULL UNIQUE,"
    "  tenant TEXT NOT NULL,"
    "  admin BOOLEAN NOT NULL,"
    "  name TEXT,"
    "  created_at TEXT NOT NULL,"
    "  revoked_at TEXT);"

    "CREATE TABLE sandboxes ("
    "  id TEXT PRIMARY KEY,"
    "  tenant TEXT NOT NULL,"
    "  name TEXT,"
    "  backend TEXT NOT NULL,"
    "  state TEXT NOT NULL," /* starting, running, stopped or failed */
    "  memory_mib INTEGER NOT NULL,"
    "  cpu_millis INTEGER NOT NULL,"
    "  details JSON TEXT NOT NULL,"
    "  created_at TEXT NOT NULL,"
    "  ended_at TEXT,"
    "  reason TEXT) WITHOUT ROWID;"
    "CREATE INDEX live_sandboxes ON sandboxes (tenant) WHERE ended_at IS NULL;"
    "CREATE INDEX named_sandboxes ON sandboxes (tenant, name) WHERE name IS NOT NULL;"

    "CREATE TABLE operations ("
    "  id TEXT PRIMARY KEY,"
    "  tenant TEXT NOT NULL,"
    "  token TEXT NOT NULL,"
    "  kind TEXT NOT NULL,"
    "  sandbox TEXT,"
    "  idempotency_key TEXT,"
    "  fingerprint TEXT,"    /* of the request that came with the key */
    "  state TEXT NOT NULL," /* running, succeeded or failed */
    "  created_at TEXT NOT NULL,"
    "  ended_at TEXT,"
    "  error JSON TEXT,"
    "  result JSON TEXT);"
    "CREATE UNIQUE INDEX keyed_operations ON operations (tenant, idempotency_key)"
    "  WHERE idempotency_key IS NOT NULL;",

    NULL,
};
