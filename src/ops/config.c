/* config show and config set-server */
#include <string.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "ops/table.h"
#include "policy/mask.h"
#include "policy/servers.h"
#include "report/terminal.h"

enum {
    LONGEST_NAME = 63,
    LARGEST_INPUT = 4096
};

static const char usual_name[] = "default";

static const struct sbx_param name = {
    "name", "NAME", "What --server will call it. A URL alone is named default, and is the default",
    .traits = SBX_POSITIONAL | SBX_REQUIRED};
static const struct sbx_param url = {"url", "URL", "Where it is; leave it out to change the rest",
                                     .traits = SBX_POSITIONAL};
static const struct sbx_param token_stdin = {
    "token_stdin", NULL, "Read its token from stdin, and keep it", {SBX_BOOL}};
static const struct sbx_param ca_file = {
    "ca_file", "FILE", "Trust this CA's certificate for it, in place of the system's"};
static const struct sbx_param as_default = {
    "default", NULL, "Use it when nothing else names a server; `local` is none", {SBX_BOOL}};
static const struct sbx_param removes = {"remove", NULL, "Forget it, and its token", {SBX_BOOL}};

static int describe_servers(json_t *result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *list = NULL;
    if (sbx_servers_read(&list, err) < 0)
        return -1;
    json_t *servers = json_array();
    const char *key = NULL;
    const json_t *entry = NULL;
    json_object_foreach(json_object_get(list, "servers"), key, entry)
        json_array_append_new(servers, json_pack("{s:s, s:s, s:b, s:s?, s:b}", "name", key, "url",
                                                 sbx_json_text(entry, "url"), "has_token",
                                                 sbx_json_string(entry, "token") != NULL, "ca_file",
                                                 sbx_json_string(entry, "ca_file"), "default",
                                                 sbx_equal(key, sbx_json_string(list, "default"))));
    return json_object_set_new(result, "servers", servers) < 0 ? sbx_fail_memory(err) : 0;
}

static int show(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const struct sbx_config *config = request->context->config;
    SBX_AUTO_FREE char *folder = sbx_known_folder(SBX_FOLDER_CONFIG);
    SBX_AUTO_FREE char *file = sbx_path_join(folder, "config.yaml");
    struct sbx_remote server;
    if (sbx_is_remote(config) && sbx_remote_resolve(config, &server, err) < 0)
        return -1;
    json_t *settings = json_object();
    for (int id = 0; id < SBX_SETTINGS; id++) {
        const json_t *value = config->values[id];
        enum sbx_value_kind kind = sbx_settings[id].type.kind;
        json_object_set_new(settings, sbx_settings[id].key,
                            !value                ? NULL
                            : id == SBX_SET_TOKEN ? json_string(SBX_MASK)
                            : kind == SBX_DURATION || kind == SBX_MINUTES
                                ? json_string(sbx_duration_text(json_integer_value(value)).text)
                                : json_deep_copy(value));
    }
    SBX_AUTO_JSON json_t *shown =
        json_pack("{s:o, s:s?, s:o}", "file", sbx_json_from_text(file), "server",
                  sbx_is_remote(config) ? server.address : NULL, "settings", settings);
    return describe_servers(shown, err) < 0 ? -1 : sbx_json_give(SBX_TAKE(shown), result, err);
}

static void render_servers(const json_t *result, struct sbx_buf *out)
{
    size_t index = 0;
    const json_t *server = NULL;
    json_array_foreach(json_object_get(result, "servers"), index, server)
        sbx_line(out, "%-16s %s (%s%s%s%s)", sbx_json_text(server, "name"),
                 sbx_json_text(server, "url"),
                 sbx_json_bool(server, "default") ? "the default; " : "",
                 sbx_json_bool(server, "has_token") ? "has a token" : "no token kept",
                 sbx_json_string(server, "ca_file") ? "; trusts " : "",
                 sbx_json_text(server, "ca_file"));
    if (!index)
        sbx_line(out, "No server has a name.");
}

static void render_settings(const json_t *result, struct sbx_buf *out)
{
    const char *server = sbx_json_string(result, "server");
    sbx_line(out, "Sandboxes run %s%s.", server ? "through " : "on this machine",
             server ? server : "");
    sbx_line(out, "Settings in force, from the environment, %s and any .sbx.yaml:",
             sbx_json_text(result, "file"));
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(json_object_get(result, "settings"), key, value) {
        SBX_AUTO_BUF struct sbx_buf text = {0};
        if (json_is_string(value))
            sbx_buf_add_text(&text, json_string_value(value));
        else
            sbx_buf_add_json(&text, value, JSON_ENCODE_ANY);
        sbx_line(out, "  %-24s %s", key, sbx_buf_text(&text));
    }
    render_servers(result, out);
}

const struct sbx_op sbx_op_config_show = {
    .name = "config show",
    .group = SBX_GROUP_HOUSEKEEPING,
    .summary = "Show the settings in force and the named servers, without their tokens",
    .examples = SBX_LIST("sbx config show", "sbx config show --json"),
    .run = show,
    .render = render_settings,
};

static int read_token(json_t *change, struct sbx_error *err)
{
    struct sbx_stream *input = sbx_standard_stream(SBX_STDIN);
    bool is_typed = sbx_is_terminal(SBX_STDIN);
    char bytes[LARGEST_INPUT];
    size_t size = 0;
    ptrdiff_t count = 1;
    while (count > 0 && size < sizeof bytes && !(is_typed && memchr(bytes, '\n', size))) {
        count = input->read(input, bytes + size, sizeof bytes - size, err);
        size += (size_t)SBX_MAX(count, 0);
    }
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (count < 0 || sbx_decode_text(bytes, size, &text, err) < 0)
        return sbx_fail_within(err, "stdin");
    const char *token = sbx_buf_text(&text) + strspn(sbx_buf_text(&text), " \t\n");
    size_t length = strcspn(token, " \t\n");
    if (!length || token[length + strspn(token + length, " \t\n")]) {
        sbx_fail(err, SBX_INVALID_REQUEST, "stdin must hold a token, and nothing else");
        return sbx_hint(err,
                        "for example: sbx config set-server lab URL --token-stdin < token.txt");
    }
    json_object_set_new(change, "token", json_stringn(token, length));
    return 0;
}

static int check_name(const char *text, struct sbx_error *err)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    if (!text[strspn(text, letters)] && *text != '-' && strlen(text) <= LONGEST_NAME)
        return 0;
    sbx_fail(err, SBX_INVALID_REQUEST, "that is neither a server's name nor a URL");
    return sbx_hint(err, "a name has up to %d letters, digits, dots and dashes", LONGEST_NAME);
}

/* A token and a CA belong to one URL, and do not follow the name to another. */
static int update_entry(json_t *servers, const json_t *change, struct sbx_error *err)
{
    static const char *const keys[] = {"url", "token", "ca_file", NULL};
    const char *key = sbx_json_text(change, "name");
    json_t *old = json_object_get(servers, key);
    SBX_AUTO_JSON json_t *entry = sbx_pick_args(change, keys);
    struct sbx_remote server;
    if (!old && !json_object_get(entry, "url")) {
        sbx_fail(err, SBX_NOT_FOUND, "no server is called %s", key);
        return sbx_hint(err, "give its URL too");
    }
    json_object_update_missing_new(entry, sbx_pick_args(old, (const char *[]){"url", NULL}));
    if (sbx_remote_from_json(entry, &server, err) < 0)
        return -1;
    sbx_json_set_text(entry, "url", server.address);
    if (sbx_equal(sbx_json_string(old, "url"), server.address))
        json_object_update_missing(entry, old);
    return json_object_set(servers, key, entry) < 0 ? sbx_fail_memory(err) : 0;
}

static int edit(json_t *list, const void *change, struct sbx_error *err)
{
    const char *key = sbx_json_text(change, "name");
    json_t *servers = json_object_get(list, "servers");
    bool is_local = sbx_equal(key, SBX_NO_SERVER);
    if (is_local && (!sbx_json_bool(change, "default") || json_object_size(change) > 2))
        return sbx_fail(err, SBX_INVALID_REQUEST,
                        "local is this machine, and takes only --default");
    if (sbx_json_bool(change, "remove") && json_object_del(servers, key) < 0)
        return sbx_fail(err, SBX_NOT_FOUND, "no server is called %s", key);
    if (!is_local && !sbx_json_bool(change, "remove") && update_entry(servers, change, err) < 0)
        return -1;
    if (sbx_json_bool(change, "default"))
        sbx_json_set_text(list, "default", key);
    if (!json_object_get(servers, sbx_json_text(list, "default")))
        json_object_del(list, "default");
    return 0;
}

static int set_server(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *change = json_deep_copy(request->args);
    SBX_AUTO_JSON json_t *done = json_object();
    SBX_AUTO_FREE char *authorities = NULL;
    if (strstr(sbx_json_text(change, "name"), "://") && !json_object_get(change, "url")) {
        json_object_set(change, "url", json_object_get(change, "name"));
        sbx_json_set_text(change, "name", usual_name);
        sbx_json_set_bool(change, "default", true);
    }
    if (sbx_json_string(change, "ca_file")) {
        if (sbx_path_resolve(sbx_json_text(change, "ca_file"), &authorities, err) < 0)
            return sbx_fail_within(err, "--ca-file");
        sbx_json_set_text(change, "ca_file", authorities);
    }
    if (check_name(sbx_json_text(change, "name"), err) < 0 ||
        (sbx_json_bool(change, "token_stdin") && read_token(change, err) < 0) ||
        sbx_servers_change(edit, change, err) < 0 || describe_servers(done, err) < 0)
        return -1;
    return sbx_json_give(SBX_TAKE(done), result, err);
}

static int check_set_server(const json_t *args, struct sbx_error *err)
{
    if (sbx_json_bool(args, "remove") && json_object_size(args) > 2)
        return sbx_fail(err, SBX_INVALID_REQUEST, "--remove takes just the server's name");
    return 0;
}

const struct sbx_op sbx_op_config_set_server = {
    .name = "config set-server",
    .group = SBX_GROUP_SERVING,
    .summary = "Give a server a name for --server, and keep its token",
    .details =
        "Names and tokens are kept in a folder that only you can enter, apart from "
        "config.yaml. A token is never taken from the command line, where others can read it.",
    .examples =
        SBX_LIST("sbx config set-server win https://win.example.org --token-stdin",
                 "sbx config set-server win --default", "sbx config set-server local --default"),
    .params = SBX_PARAMS(&name, &url, &token_stdin, &ca_file, &as_default, &removes),
    .check = check_set_server,
    .run = set_server,
    .render = render_servers,
};
