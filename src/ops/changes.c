/* changes and apply */
#include "ops/changes.h"

#include <string.h>

#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "flow/carry.h"
#include "flow/swarm.h"
#include "ops/remote.h"
#include "ops/table.h"
#include "policy/roots.h"
#include "report/changes_text.h"
#include "sandbox/state.h"

static const struct sbx_param sandbox = {
    "sandbox", "ID|NAME",
    "A running or ended sandbox (default: the running one, or this folder's latest)",
    .audience = SBX_FOR_AGENTS};
static const struct sbx_param patch = {
    "patch", NULL, "As a patch that git apply takes", {SBX_BOOL}, .audience = SBX_FOR_AGENTS};
static const struct sbx_param paths = {
    "paths", "PATH…", "Only these files or folders, and no commits",
    .traits = SBX_POSITIONAL | SBX_REPEATED, .audience = SBX_FOR_MCP};
static const struct sbx_param ignored = {
    "ignored", NULL, "Also the files that git ignores", {SBX_BOOL}};
static const struct sbx_param commits = {
    "commits", NULL, "Only the commits", {SBX_BOOL}, .audience = SBX_FOR_MCP};

static const struct sbx_param children = {
    "children",
    NULL,
    "Its running children's changes instead, where they do not overlap",
    {SBX_BOOL},
    .audience = SBX_FOR_MCP};
static const struct sbx_param child = {"child", "ID|NAME", "Likewise, of just these children",
                                       .traits = SBX_REPEATED, .audience = SBX_FOR_MCP};

/* A sandbox that may have ended. */
struct subject {
    char *id;
    char *run;
    struct sbx_workspace *workspace;
    bool is_on_server; /* which is why its workspace cannot be opened here */
};

static void subject_free(struct subject *subject)
{
    free(subject->id);
    free(subject->run);
    sbx_workspace_close(&subject->workspace);
}

static char *caller_folder(const struct sbx_context *context)
{
    char *resolved = NULL;
    sbx_path_resolve(context->base_folder ? context->base_folder : ".", &resolved, NULL);
    return resolved;
}

char *sbx_find_run(const struct sbx_context *context, const char *selector)
{
    const char *home = sbx_config_text(context->config, SBX_SET_HOME);
    SBX_AUTO_FREE char *here = caller_folder(context);
    SBX_AUTO_NAMES struct sbx_names ids = {0};
    sbx_state_list_runs(home, &ids, NULL);
    for (size_t i = ids.count; i-- > 0;) {
        if (selector && sbx_is_sandbox_id(selector) && !sbx_equal(selector, ids.items[i]))
            continue;
        SBX_AUTO_JSON json_t *record = sbx_state_read_record(home, ids.items[i]);
        const char *folder = sbx_json_string(json_object_get(record, "policy"), "workspace");
        if (selector ? sbx_equal(selector, ids.items[i]) ||
                           sbx_equal(selector, sbx_json_string(record, "name"))
                     : here && folder && sbx_path_within(here, folder))
            return SBX_TAKE(ids.items[i]);
    }
    return NULL;
}

/* A guest that has a carried workspace may have written more. One that has ended has not. */
static int catch_up(const struct sbx_context *context, const struct subject *subject,
                    struct sbx_error *err)
{
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    if (!sbx_workspace_is_carried(subject->run) ||
        sbx_session_open(context, subject->id, &session, err) < 0)
        return 0;
    return sbx_carry_back(session, NULL, err);
}

static bool has_store(const char *home, const char *id)
{
    SBX_AUTO_FREE char *run = sbx_run_folder(home, id);
    SBX_AUTO_FREE char *store = sbx_path_join(run, SBX_WORKSPACE_FOLDER);
    return sbx_exists(store);
}

/* A server's sandbox for commands into which no folder was carried from here. */
static bool is_servers_own(const struct sbx_context *context, const char *id)
{
    const char *home = sbx_config_text(context->config, SBX_SET_HOME);
    if (!sbx_is_remote(context->config) || has_store(home, id))
        return false;
    SBX_AUTO_JSON json_t *record = sbx_state_read_record(home, id);
    return json_object_get(record, "server") && json_object_get(record, "policy");
}

static int find_subject(const struct sbx_request *request, struct subject *subject,
                        struct sbx_error *err)
{
    const struct sbx_context *context = request->context;
    const char *home = sbx_config_text(context->config, SBX_SET_HOME);
    const char *named = sbx_json_string(request->args, "sandbox");
    const char *selector = named ? named : context->default_sandbox;
    SBX_AUTO_FREE char *running = NULL;
    if (sbx_select_sandbox(context, selector, &running, err) < 0 && err->code != SBX_NOT_FOUND)
        return -1;
    /* A desktop that happens to be running is not what someone who has just run a job means. */
    bool is_meant = running && (has_store(home, running) || is_servers_own(context, running));
    subject->id = is_meant ? SBX_TAKE(running) : sbx_find_run(context, selector);
    if (!subject->id) {
        sbx_fail(err, SBX_NOT_FOUND, "no sandbox %s%s",
                 selector ? "is called " : "has worked on this folder", selector ? selector : "");
        return sbx_hint(err, "`sbx runs` lists them, for --sandbox");
    }
    if (!(subject->run = sbx_run_folder(home, subject->id)))
        return sbx_fail_memory(err);
    if (is_servers_own(context, subject->id)) {
        subject->is_on_server = true;
        sbx_fail(err, SBX_INVALID_REQUEST, "sandbox %s was given no folder from here", subject->id);
        return sbx_hint(err, "`sbx pull` brings its files");
    }
    if (sbx_workspace_open(subject->run, &subject->workspace, err) < 0)
        return -1;
    const char *path = subject->workspace->path;
    if (subject->workspace->is_empty_one || sbx_roots_allow(context->roots, path))
        return catch_up(context, subject, err);
    sbx_fail(err, SBX_DENIED, "the sandbox's workspace, %s, is outside the allowed roots", path);
    return sbx_hint(err, "the user can add it to SANDBOX_MCP_ALLOWED_ROOTS");
}

static json_t *new_result(const struct subject *subject)
{
    return json_pack("{s:s, s:{s:s, s:s}}", "sandbox", subject->id, "workspace", "path",
                     subject->workspace->path, "mode", subject->workspace->mode);
}

static int list_changes(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO(subject_free) struct subject subject = {0};
    bool with_patch = sbx_json_bool(request->args, "patch");
    if (find_subject(request, &subject, err) < 0) {
        SBX_AUTO_JSON json_t *args =
            json_pack("{s:s?, s:b}", "sandbox", subject.id, "patch", with_patch);
        return subject.is_on_server
                   ? sbx_perform_on_server(&sbx_op_changes, request->context, args, result, err)
                   : -1;
    }
    if (with_patch && sbx_equal(subject.workspace->mode, "direct")) {
        sbx_fail(err, SBX_INVALID_REQUEST, "the sandbox wrote in place, so there is no patch");
        return sbx_hint(err, "`git diff` shows what has changed");
    }
    SBX_AUTO_JSON json_t *found = new_result(&subject);
    if (sbx_workspace_review(subject.workspace, with_patch,
                             request->context->audience == SBX_FOR_LOCAL, request->context->cancel,
                             found, err) < 0 ||
        (!with_patch && sbx_add_overlaps(request->context, subject.id, found, err) < 0))
        return -1;
    return sbx_json_give(SBX_TAKE(found), result, err);
}

static void render_changes(const json_t *result, struct sbx_buf *out)
{
    const char *text = sbx_json_string(result, "patch");
    if (text && sbx_is_terminal(SBX_STDOUT))
        sbx_buf_add_printable(out, text, strlen(text), "\n\t");
    else if (text)
        sbx_buf_add_text(out, text);
    else
        sbx_render_workspace_changes(result, out);
}

const struct sbx_op sbx_op_changes = {
    .name = "changes",
    .group = SBX_GROUP_COMMANDS,
    .summary = "List what a sandbox changed in its workspace",
    .details = "It marks what apply would hold back, and what the host or another child has "
               "changed too. Nothing "
               "under .git is listed, but new commits are.",
    .examples = SBX_LIST("sbx changes", "sbx changes --patch | git apply"),
    .params = SBX_PARAMS(&patch, &sandbox),
    .audience = SBX_FOR_AGENTS,
    .run = list_changes,
    .render = render_changes,
    .tools = SBX_TOOLS({"changes", SBX_TOOLSET_CODE, SBX_READ_ONLY | SBX_NEEDS_ROOTS}),
    .fields = SBX_FIELDS({"changes", "array"}, {"commits", "array"}, {"patch", "string"}),
};

/* By its text alone: a link on the host says nothing about the sandbox's path. */
static void add_parts(struct sbx_buf *path, const char *text)
{
    for (size_t length; *(text += strspn(text, sbx_path_separators)); text += length) {
        length = strcspn(text, sbx_path_separators);
        const char *last = strrchr(sbx_buf_text(path), '/');
        if (length == 2 && sbx_starts_with(text, ".."))
            sbx_buf_truncate(path, last ? (size_t)(last - path->data) : 0);
        else if (length != 1 || *text != '.')
            sbx_buf_printf(path, "/%.*s", (int)length, text);
    }
}

/* The user's paths start at their folder if that is in the workspace; all others at its top. */
static int read_paths(const struct sbx_request *request, const char *workspace, json_t *relative,
                      struct sbx_error *err)
{
    SBX_AUTO_FREE char *here = caller_folder(request->context);
    bool is_inside =
        request->context->audience == SBX_FOR_LOCAL && here && sbx_path_within(here, workspace);
    SBX_AUTO_BUF struct sbx_buf top = {0};
    add_parts(&top, workspace);
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(request->args, "paths"), index, item) {
        const char *given = json_string_value(item);
        SBX_AUTO_BUF struct sbx_buf path = {0};
        if (!sbx_path_is_absolute(given))
            add_parts(&path, is_inside ? here : workspace);
        add_parts(&path, given);
        if (!sbx_path_within(sbx_buf_text(&path), sbx_buf_text(&top)))
            return sbx_fail(err, SBX_INVALID_REQUEST, "%s is outside the workspace, %s", given,
                            workspace);
        const char *rest = path.data + top.size;
        if (path.failed || json_array_append_new(relative, json_string(rest + (*rest == '/'))) < 0)
            return sbx_fail_memory(err);
    }
    return 0;
}

static bool is_for_children(const json_t *args)
{
    return sbx_json_bool(args, "children") || json_object_get(args, "child");
}

static int apply(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO(subject_free) struct subject subject = {0};
    SBX_AUTO_JSON json_t *named = json_array();
    if (find_subject(request, &subject, err) < 0 ||
        read_paths(request, subject.workspace->path, named, err) < 0)
        return -1;
    SBX_AUTO_JSON json_t *done = new_result(&subject);
    struct sbx_apply_request choice = {json_object_get(request->args, "paths") ? named : NULL,
                                       sbx_json_bool(request->args, "ignored"),
                                       .commits_only = sbx_json_bool(request->args, "commits")};
    if ((is_for_children(request->args)
             ? sbx_apply_children(request->context, subject.id,
                                  json_object_get(request->args, "child"), choice, done, err)
             : sbx_apply(request->context, subject.run, subject.workspace, choice, done, err)) < 0)
        return -1;
    return sbx_json_give(SBX_TAKE(done), result, err);
}

static int check_apply(const json_t *args, struct sbx_error *err)
{
    if (sbx_json_bool(args, "commits") &&
        (json_object_get(args, "paths") || sbx_json_bool(args, "ignored")))
        return sbx_fail(err, SBX_INVALID_REQUEST, "--commits takes no files");
    if (is_for_children(args) && json_object_get(args, "paths")) {
        sbx_fail(err, SBX_INVALID_REQUEST, "paths are applied from one sandbox at a time");
        return sbx_hint(err, "name the child with --sandbox");
    }
    return 0;
}

static int status_of_apply(const json_t *result)
{
    return json_array_size(json_object_get(result, "conflicts")) > 0;
}

const struct sbx_op sbx_op_apply = {
    .name = "apply",
    .group = SBX_GROUP_COMMANDS,
    .summary = "Bring a sandbox's changes to the host",
    .details = "It writes nothing if the host has changed one of the paths since the sandbox saw "
               "it. Commits arrive under refs/sbx/. It holds back ignored files until --ignored, "
               "and what the host would later execute, such as editor, agent and sbx settings, "
               "until you name them.",
    .examples = SBX_LIST("sbx apply", "sbx apply src README.md", "sbx apply .vscode/tasks.json"),
    .params = SBX_PARAMS(&paths, &ignored, &commits, &children, &child, &sandbox),
    .audience = SBX_FOR_MCP,
    .check = check_apply,
    .run = apply,
    .render = sbx_render_applied,
    .exit_status = status_of_apply,
    .tools =
        SBX_TOOLS({"apply", SBX_TOOLSET_CODE, SBX_DESTRUCTIVE | SBX_IDEMPOTENT | SBX_NEEDS_ROOTS,
                   "Only the user can release what it holds back.",
                   "For each conflict, apply that path from the child you choose."}),
    .fields = SBX_FIELDS({"applied", "array"}, {"held_back", "array"}, {"commits", "array"}),
};

static void add_as_notes(const struct sbx_buf *text, json_t *result)
{
    const char *line = sbx_buf_text(text);
    for (size_t length; *line; line += length + (line[length] != 0)) {
        length = strcspn(line, "\n");
        sbx_json_append(result, "notes", json_stringn(line, length));
    }
}

int sbx_conclude_changes(const struct sbx_context *context, const struct sbx_session *session,
                         bool applies, json_t *result, struct sbx_error *err)
{
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    SBX_AUTO_JSON json_t *done = json_pack("{s:s}", "sandbox", session->id);
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (sbx_workspace_open(session->folder, &workspace, err) < 0 ||
        sbx_workspace_list_changes(workspace, result, err) < 0 ||
        (applies && sbx_apply(context, session->folder, workspace, (struct sbx_apply_request){0},
                              done, err) < 0))
        return sbx_fail_within(err, "sandbox %s", session->id);
    if (applies) {
        json_object_update_new(done, json_pack("{s:{s:s}}", "workspace", "path", workspace->path));
        sbx_render_applied(done, &text);
        json_object_del(done, "notes");
        json_object_update_missing(result, done);
    } else {
        sbx_render_unapplied(result, &text);
    }
    add_as_notes(&text, result);
    return 0;
}
