#include "server/tokens.h"

#include <string.h>

#include "base/clock.h"
#include "base/sha256.h"
#include "base/system.h"
#include "base/text.h"
#include "ops/table.h"
#include "report/terminal.h"

enum {
    LONGEST_TENANT = 63,
    RANDOM_WORDS = 4
};

static const struct sbx_param tenant = {"tenant", "NAME", "Whose sandboxes it reaches",
                                        .traits = SBX_REQUIRED};
static const struct sbx_param admin = {
    "admin", NULL, "It also reaches every other tenant's, and can approve commands", {SBX_BOOL}};
static const struct sbx_param name = {"name", "TEXT", "Who or what it is for"};
static const struct sbx_param id = {"id", "ID", "As `sbx token list` shows it, or the token itself",
                                    .traits = SBX_POSITIONAL | SBX_REQUIRED};

/* A token has too many random bits to be guessed from a hash, so a fast one without salt does. */
static struct sbx_sha256 hash_of(const char *token)
{
    return sbx_sha256(token, strlen(token));
}

int sbx_token_check(struct sbx_store *store, const char *token, json_t **holder,
                    struct sbx_error *err)
{
    json_t *row = NULL;
    if (token &&
        sbx_store_get(store,
                      "SELECT id, tenant, admin FROM tokens WHERE hash = ? AND revoked_at IS NULL",
                      json_pack("[s]", hash_of(token).text), &row, err) < 0)
        return -1;
    if (row)
        return sbx_json_give(row, holder, err);
    sbx_fail(err, SBX_UNAUTHORIZED, "%s",
             token ? "the server does not know that token, or it has been revoked"
                   : "this needs a token, sent as `Authorization: Bearer TOKEN`");
    return sbx_hint(err, "the server's operator makes one with `sbx token create`");
}

int sbx_check_tenant_name(const char *text, struct sbx_error *err)
{
    size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@");
    if (length && length <= LONGEST_TENANT && !text[length])
        return 0;
    sbx_fail(err, SBX_INVALID_REQUEST, "\"%.80s\" cannot name a tenant", text);
    return sbx_hint(err, "use up to %d letters, digits, dots and dashes", LONGEST_TENANT);
}

/* Takes `values`. */
static int ask_store(const struct sbx_request *request, const char *sql, json_t *values,
                     json_t **rows, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *owned = values;
    SBX_AUTO_STORE struct sbx_store *store = NULL;
    if (sbx_store_open(sbx_config_text(request->context->config, SBX_SET_HOME), true, &store, err) <
        0)
        return -1;
    return sbx_store_run(store, sql, SBX_TAKE(owned), rows, err);
}

static int create(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const json_t *args = request->args;
    SBX_AUTO_BUF struct sbx_buf token = {0};
    sbx_buf_add_text(&token, "sbx_");
    for (int i = 0; i < RANDOM_WORDS; i++) {
        uint64_t word = sbx_random();
        if (!word)
            return sbx_fail(err, SBX_INTERNAL, "the system gives no random numbers");
        sbx_buf_printf(&token, "%016llx", (unsigned long long)word);
    }
    if (token.failed)
        return sbx_fail_memory(err);
    SBX_AUTO_JSON json_t *rows = NULL;
    SBX_AUTO_JSON json_t *token_id = sbx_json_format("tok-%08x", (unsigned)sbx_random());
    if (sbx_check_tenant_name(sbx_json_text(args, "tenant"), err) < 0 ||
        ask_store(request, "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, NULL)",
                  json_pack("[O, s, s, b, s?, s]", token_id, hash_of(token.data).text,
                            sbx_json_text(args, "tenant"), sbx_json_bool(args, "admin"),
                            sbx_json_string(args, "name"),
                            sbx_timestamp_text(sbx_wall_clock()).text),
                  &rows, err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:s, s:O, s:s, s:b}", "token", token.data, "id", token_id,
                                   "tenant", sbx_json_text(args, "tenant"), "admin",
                                   sbx_json_bool(args, "admin")),
                         result, err);
}

static void render_created(const json_t *result, struct sbx_buf *out)
{
    sbx_line(out, "%s", sbx_json_text(result, "token"));
}

const struct sbx_op sbx_command_token_create = {
    .name = "token create",
    .group = SBX_GROUP_SERVING,
    .summary = "Make a token for this machine's server",
    .details = "It is printed this once, and works at once. Run this as the user who runs the "
               "server, with the same SBX_HOME.",
    .examples = SBX_LIST("sbx token create --tenant web --name ci",
                         "sbx token create --tenant ops --admin"),
    .params = SBX_PARAMS(&tenant, &admin, &name),
    .run = create,
    .render = render_created,
};

static int list(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    json_t *rows = NULL;
    if (ask_store(request,
                  "SELECT id, tenant, admin, name, created_at, revoked_at FROM tokens "
                  "ORDER BY rowid",
                  json_array(), &rows, err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:o}", "tokens", rows), result, err);
}

static void render_list(const json_t *result, struct sbx_buf *out)
{
    const json_t *tokens = json_object_get(result, "tokens");
    if (json_array_size(tokens) == 0)
        sbx_line(out, "There are no tokens.");
    else
        sbx_line(out, "%-13s %-16s %-8s %-11s %s", "ID", "TENANT", "ROLE", "CREATED", "NAME");
    size_t index = 0;
    const json_t *token = NULL;
    json_array_foreach(tokens, index, token)
        sbx_line(out, "%-13s %-16s %-8s %-11.10s %s", sbx_json_text(token, "id"),
                 sbx_json_text(token, "tenant"),
                 sbx_json_string(token, "revoked_at") ? "revoked"
                 : sbx_json_bool(token, "admin")      ? "admin"
                                                      : "member",
                 sbx_json_text(token, "created_at"), sbx_json_text(token, "name"));
}

const struct sbx_op sbx_command_token_list = {
    .name = "token list",
    .group = SBX_GROUP_SERVING,
    .summary = "List the tokens of this machine's server",
    .examples = SBX_LIST("sbx token list"),
    .run = list,
    .render = render_list,
};

static int revoke_token(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const char *given = sbx_json_text(request->args, "id");
    SBX_AUTO_JSON json_t *rows = NULL;
    if (ask_store(request,
                  "UPDATE tokens SET revoked_at = coalesce(revoked_at, ?) WHERE id = ? OR hash = ? "
                  "RETURNING id, tenant, revoked_at",
                  json_pack("[s, s, s]", sbx_timestamp_text(sbx_wall_clock()).text, given,
                            hash_of(given).text),
                  &rows, err) < 0)
        return -1;
    if (json_array_size(rows))
        return sbx_json_give(json_incref(json_array_get(rows, 0)), result, err);
    sbx_fail(err, SBX_NOT_FOUND, "there is no such token");
    return sbx_hint(err, "`sbx token list` shows their ids");
}

static void render_revoked(const json_t *result, struct sbx_buf *out)
{
    sbx_line(out, "Revoked %s, of the tenant %s.", sbx_json_text(result, "id"),
             sbx_json_text(result, "tenant"));
}

const struct sbx_op sbx_command_token_revoke = {
    .name = "token revoke",
    .group = SBX_GROUP_SERVING,
    .summary = "Have this machine's server refuse a token from now on",
    .details = "The tenant's sandboxes keep running.",
    .examples = SBX_LIST("sbx token revoke tok-5f0c91d2"),
    .params = SBX_PARAMS(&id),
    .run = revoke_token,
    .render = render_revoked,
};
