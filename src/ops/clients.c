/* mcp config and mcp install */
#include <string.h>

#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "clients/install.h"
#include "ops/table.h"
#include "report/terminal.h"

static const struct sbx_param client_name = {
    "client", "CLIENT",
    "One of claude-code, codex, gemini, vscode, copilot, cursor, claude-desktop, windsurf, cline, "
    "roo-code, opencode, goose",
    .traits = SBX_POSITIONAL};
static const struct sbx_param no_mcp = {
    "no_mcp", NULL, "Install only the skill, for an agent that runs sbx as a command", {SBX_BOOL}};

/* sbx's own path, also when it was started as the sandbox-mcp that lies beside it. */
static int find_executable(char **out, struct sbx_error *err)
{
    static const char server[] = "sandbox-mcp";
    SBX_AUTO_FREE char *own = sbx_own_executable();
    if (!own)
        return sbx_fail_os(err, "find sbx's own executable");
    const char *name = sbx_path_name(own);
    SBX_AUTO_FREE char *path =
        sbx_starts_with_any_case(name, server)
            ? sbx_format("%.*ssbx%s", (int)(name - own), own, name + strlen(server))
            : sbx_copy(own);
    if (!path)
        return sbx_fail_memory(err);
    SBX_AUTO_BUF struct sbx_buf shown = {0};
    sbx_buf_add_printable(&shown, path, strlen(path), "");
    if (!sbx_equal(sbx_buf_text(&shown), path) || strstr(path, "${")) {
        sbx_fail(err, SBX_UNSUPPORTED, "a client would misread the path %s", sbx_buf_text(&shown));
        return sbx_hint(err, "move sbx to a folder with a plainer name");
    }
    *out = SBX_TAKE(path);
    return 0;
}

static int show_config(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const char *name = sbx_json_string(request->args, "client");
    const struct sbx_client *client = &sbx_generic_client;
    SBX_AUTO_FREE char *executable = NULL;
    if (name && !sbx_equal(name, client->name) && sbx_client_find(name, &client, err) < 0)
        return -1;
    if (find_executable(&executable, err) < 0)
        return -1;
    return sbx_describe_entry(client, executable, result, err);
}

static void render_config(const json_t *result, struct sbx_buf *out)
{
    sbx_buf_add_text(out, sbx_json_text(result, "text"));
}

const struct sbx_op sbx_op_mcp_config = {
    .name = "mcp config",
    .group = SBX_GROUP_SERVING,
    .summary = "Print the MCP server's entry for a client's configuration",
    .details = "Without a client it prints the form that most of them read. With --json it also "
               "names the file where the entry belongs.",
    .examples = SBX_LIST("sbx mcp config", "sbx mcp config codex", "sbx mcp config cursor --json"),
    .params = SBX_PARAMS(&client_name),
    .run = show_config,
    .render = render_config,
};

static int set_up(const struct sbx_request *request, const struct sbx_client *client,
                  const char *executable, json_t *done, struct sbx_error *err)
{
    if (!sbx_json_bool(request->args, "no_mcp")) {
        sbx_progress(request->context, "setting up %s", client->title);
        if (sbx_install_entry(client, executable, request->context->cancel,
                              json_object_get(done, "clients"), err) < 0)
            return -1;
    }
    return client->skills
               ? sbx_install_skill(client, executable, json_object_get(done, "skills"), err)
               : 0;
}

static int set_up_named(const struct sbx_request *request, const char *name, const char *executable,
                        json_t *done, struct sbx_error *err)
{
    const struct sbx_client *client = NULL;
    if (sbx_client_find(name, &client, err) < 0)
        return -1;
    if (sbx_json_bool(request->args, "no_mcp") && !client->skills) {
        sbx_fail(err, SBX_INVALID_REQUEST, "%s reads no skills from a folder", client->title);
        return sbx_hint(err, "leave out --no-mcp");
    }
    return set_up(request, client, executable, done, err);
}

static int set_up_all(const struct sbx_request *request, const char *executable, json_t *done,
                      struct sbx_error *err)
{
    bool any = false;
    for (const struct sbx_client *client = sbx_clients; client->name; client++) {
        if (!sbx_client_is_installed(client))
            continue;
        any = true;
        if (set_up(request, client, executable, done, err) < 0)
            return -1;
    }
    if (!any && !sbx_json_bool(request->args, "no_mcp")) {
        sbx_fail(err, SBX_NOT_FOUND, "found no MCP client that sbx knows");
        return sbx_hint(err, "name one (`sbx help mcp install` lists them), add what `sbx mcp "
                             "config` prints to yours, or install only the skill with --no-mcp");
    }
    /* Agents that sbx does not know may look here. */
    return sbx_install_skill(&sbx_generic_client, executable, json_object_get(done, "skills"), err);
}

static size_t count_with_status(const json_t *result, const char *list, const char *status)
{
    size_t count = 0;
    size_t index = 0;
    const json_t *report = NULL;
    json_array_foreach(json_object_get(result, list), index, report)
        count += sbx_equal(sbx_json_string(report, "status"), status);
    return count;
}

static int install(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_FREE char *executable = NULL;
    if (find_executable(&executable, err) < 0)
        return -1;
    SBX_AUTO_JSON json_t *done = json_pack("{s:b, s:s, s:[], s:[]}", "ok", false, "executable",
                                           executable, "clients", "skills");
    const char *name = sbx_json_string(request->args, "client");
    if ((name ? set_up_named(request, name, executable, done, err)
              : set_up_all(request, executable, done, err)) < 0)
        return -1;
    sbx_json_set_bool(done, "ok",
                      !count_with_status(done, "clients", "failed") &&
                          !count_with_status(done, "skills", "failed"));
    return sbx_json_give(SBX_TAKE(done), result, err);
}

static void render_report(const json_t *report, const char *title, struct sbx_buf *out)
{
    static const char indent[] = "           ";
    const json_t *error = json_object_get(report, "error");
    const json_t *notes = json_object_get(report, "notes");
    sbx_line(out, "%-10s %s: %s", sbx_json_text(report, "status"), title,
             error ? sbx_json_text(error, "message") : sbx_json_text(report, "file"));
    if (*sbx_json_text(error, "hint"))
        sbx_line(out, "%s%s", indent, sbx_json_text(error, "hint"));
    for (size_t i = 0; i < json_array_size(notes); i++)
        sbx_line(out, "%s%s", indent, json_string_value(json_array_get(notes, i)));
    if (sbx_json_string(report, "text")) {
        sbx_line(out, "%ssbx did not change the file. Add this to it by hand:", indent);
        sbx_lines(out, "", json_object_get(report, "text"), SIZE_MAX);
    }
    if (!notes && sbx_equal(sbx_json_string(report, "status"), "kept"))
        sbx_line(out, "%sit is not as sbx wrote it: to replace it, remove it and run this again",
                 indent);
}

static void render_install(const json_t *result, struct sbx_buf *out)
{
    size_t index = 0;
    const json_t *report = NULL;
    json_array_foreach(json_object_get(result, "clients"), index, report)
        render_report(report, sbx_json_text(report, "title"), out);
    json_array_foreach(json_object_get(result, "skills"), index, report)
        render_report(report, "skill", out);
    if (count_with_status(result, "clients", "added"))
        sbx_line(out, "A client that is running offers the tools once you restart it.");
}

static int status_of_install(const json_t *result)
{
    return !sbx_json_bool(result, "ok");
}

const struct sbx_op sbx_op_mcp_install = {
    .name = "mcp install",
    .group = SBX_GROUP_SERVING,
    .summary = "Add the MCP server and the agent skill to the clients on this machine",
    .details = "Without a client it sets up each one that it finds. It keeps other entries, "
               "comments, an existing `sandbox` entry and a skill that you changed. SANDBOX_URL "
               "and SANDBOX_TOKEN are forwarded by name; their values are never written. For a "
               "file that it does not understand, it prints the entry and exits with 1.",
    .examples =
        SBX_LIST("sbx mcp install", "sbx mcp install claude-code", "sbx mcp install --no-mcp"),
    .params = SBX_PARAMS(&client_name, &no_mcp),
    .run = install,
    .render = render_install,
    .exit_status = status_of_install,
};
