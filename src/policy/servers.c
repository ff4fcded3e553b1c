#include "policy/servers.h"

#include <string.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"

enum {
    FORMAT = 1,
    LOCK_TIMEOUT_MS = 10000
};

static const char list_name[] = "servers.json";

static char *path_of(const char *name)
{
    SBX_AUTO_FREE char *config = sbx_known_folder(SBX_FOLDER_CONFIG);
    SBX_AUTO_FREE char *folder = sbx_path_join(config, "private");
    return name ? sbx_path_join(folder, name) : SBX_TAKE(folder);
}

int sbx_servers_read(json_t **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = path_of(list_name);
    SBX_AUTO_JSON json_t *list = NULL;
    if (!sbx_exists(path))
        return sbx_json_give(json_pack("{s:i, s:{}}", "schema", FORMAT, "servers"), out, err);
    /* The parser's own complaint could quote a token. */
    if (sbx_json_read_file(path, &list, NULL) < 0 || sbx_json_int(list, "schema", 0) != FORMAT ||
        !json_is_object(json_object_get(list, "servers"))) {
        sbx_fail(err, SBX_INVALID_REQUEST, "%s is unreadable, or another version's", path);
        return sbx_hint(err, "remove it, and name the servers again with `sbx config set-server`");
    }
    return sbx_json_give(SBX_TAKE(list), out, err);
}

int sbx_servers_change(int (*edit)(json_t *list, const void *context, struct sbx_error *err),
                       const void *context, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = path_of(NULL);
    SBX_AUTO_FREE char *path = path_of(list_name);
    SBX_AUTO_FREE char *lock_path = path_of("lock");
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
    SBX_AUTO_JSON json_t *list = NULL;
    if (sbx_make_folders(folder, err) < 0 ||
        sbx_file_lock(lock_path, SBX_LOCK_EXCLUSIVE, sbx_deadline_in(LOCK_TIMEOUT_MS), &lock, err) <
            0 ||
        sbx_servers_read(&list, err) < 0 || edit(list, context, err) < 0)
        return -1;
    return sbx_json_write_file(path, list, err);
}

static bool is_url(const char *server)
{
    return strstr(server, "://");
}

void sbx_choose_server(struct sbx_config *config, const char *server)
{
    /* What was set for one server must not go to a named other. */
    const char *before = sbx_config_text(config, SBX_SET_URL);
    if (before && !sbx_equal(before, server) && !is_url(server)) {
        sbx_config_set(config, SBX_SET_TOKEN, NULL);
        sbx_config_set(config, SBX_SET_CA_FILE, NULL);
    }
    json_t *chosen = sbx_equal(server, SBX_NO_SERVER) ? NULL : sbx_json_from_text(server);
    sbx_config_set(config, SBX_SET_URL, chosen);
}

int sbx_choose_default_server(struct sbx_config *config, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *list = NULL;
    if (!sbx_is_remote(config) && sbx_servers_read(&list, err) < 0)
        return -1;
    const char *server =
        list ? sbx_json_string(list, "default") : sbx_config_text(config, SBX_SET_URL);
    if (server)
        sbx_choose_server(config, server);
    return 0;
}

int sbx_remote_from_json(const json_t *entry, struct sbx_remote *out, struct sbx_error *err)
{
    *out = (struct sbx_remote){0};
    if (sbx_parse_url(sbx_json_text(entry, "url"), &out->url, err) < 0)
        return sbx_hint(err, "a server's looks like https://sbx.example.org");
    sbx_to_lower(out->url.authority);
    snprintf(out->address, sizeof out->address, "http%s://%s%s", out->url.is_secure ? "s" : "",
             out->url.authority, out->url.prefix);

    const char *token = sbx_json_text(entry, "token");
    token += strspn(token, " \t\r\n");
    size_t size = strlen(token);
    while (size && strchr(" \t\r\n", token[size - 1]))
        size--;
    const char *ca_file = sbx_json_text(entry, "ca_file");
    if (size >= sizeof out->token || strlen(ca_file) >= sizeof out->ca_file)
        return sbx_fail(err, SBX_INVALID_REQUEST, "the token or the CA file's path is too long");
    memcpy(out->token, token, size);
    memcpy(out->ca_file, ca_file, strlen(ca_file) + 1);
    return 0;
}

static int fail_unknown(json_t *servers, const char *wanted, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf names = {0};
    const char *name = NULL;
    const json_t *entry = NULL;
    json_object_foreach(servers, name, entry)
        sbx_buf_add_item(&names, ", ", name);
    /* It may be a URL that has lost its scheme, with a password in it. */
    sbx_fail(err, SBX_INVALID_REQUEST, "the server \"%.80s\" is neither a URL nor a known name",
             strchr(wanted, '@') ? strrchr(wanted, '@') : wanted);
    return names.size ? sbx_hint(err, "the named servers are: %s", names.data)
                      : sbx_hint(err, "start it with https://, or run `sbx config set-server`");
}

int sbx_remote_resolve(const struct sbx_config *config, struct sbx_remote *out,
                       struct sbx_error *err)
{
    const char *server = sbx_config_text(config, SBX_SET_URL);
    SBX_AUTO_JSON json_t *entry =
        json_pack("{s:s, s:O*, s:O*}", "url", server, "token", config->values[SBX_SET_TOKEN],
                  "ca_file", config->values[SBX_SET_CA_FILE]);
    SBX_AUTO_JSON json_t *list = NULL;
    if (!entry)
        return sbx_fail_memory(err);
    if (!is_url(server) && sbx_servers_read(&list, err) < 0)
        return -1;
    json_t *servers = json_object_get(list, "servers");
    if (list && json_object_update(entry, json_object_get(servers, server)) < 0)
        return fail_unknown(servers, server, err);
    return sbx_remote_from_json(entry, out, err);
}
