/* log and eval */
#include "report/oversight.h"
#include "base/text.h"
#include "flow/review.h"
#include "ops/changes.h"
#include "ops/oversight.h"
#include "ops/table.h"
#include "policy/roots.h"
#include "report/terminal.h"
#include "sandbox/state.h"

enum {
    OUTPUT_LINES = 3
};

static const struct sbx_choice formats[] = {{"text"},           {"md"}, {"json"}, {"junit"},
                                            {"markdown", "md"}, {NULL}};

static const struct sbx_param limit = {"limit",
                                       "N",
                                       "Only the newest N",
                                       {SBX_INTEGER, .least = 1, .most = INT32_MAX},
                                       .audience = SBX_FOR_REMOTE};
static const struct sbx_param format = {
    "format", "FORMAT", "How to print it", {SBX_CHOICE, formats}, .audience = SBX_FOR_REMOTE};
static const struct sbx_param judge = {
    "judge", "COMMAND",
    "Also ask a model: a shell command that reads a prompt and prints an answer"};
static const struct sbx_param task = {"task", "TEXT",
                                      "What the agent was asked to do, for the judge"};

static char *find_latest(const char *home)
{
    SBX_AUTO_NAMES struct sbx_names ids = {0};
    sbx_state_list_runs(home, &ids, NULL);
    for (size_t i = ids.count; i-- > 0;) {
        SBX_AUTO_JSON json_t *record = sbx_state_read_record(home, ids.items[i]);
        if (!sbx_json_bool(record, "spare"))
            return SBX_TAKE(ids.items[i]);
    }
    return NULL;
}

int sbx_find_subject(const struct sbx_request *request, char **id, struct sbx_error *err)
{
    const struct sbx_context *context = request->context;
    const char *home = sbx_config_text(context->config, SBX_SET_HOME);
    const char *named = sbx_json_string(request->args, "sandbox");
    const char *selector = context->session ? context->session->id
                           : named          ? named
                                            : context->default_sandbox;
    if (sbx_state_select(home, selector, id, err) == 0)
        return 0;
    if (err->code != SBX_NOT_FOUND)
        return -1;
    if (!(*id = sbx_find_run(context, selector)) && (selector || !(*id = find_latest(home)))) {
        sbx_fail(err, SBX_NOT_FOUND, "no sandbox %s%s", selector ? "is called " : "has run yet",
                 selector ? selector : "");
        return sbx_hint(err, "`sbx runs` lists them, for --sandbox");
    }
    SBX_AUTO_JSON json_t *record = sbx_state_read_record(home, *id);
    const char *workspace = sbx_json_string(json_object_get(record, "policy"), "workspace");
    /* On a server, a workspace is only ever the guest's name for one that was carried in. */
    if (context->audience & (SBX_FOR_LOCAL | SBX_FOR_REMOTE) || !workspace ||
        sbx_roots_allow(context->roots, workspace))
        return 0;
    sbx_fail(err, SBX_DENIED, "that sandbox's workspace is outside the allowed roots");
    return sbx_hint(err, "the user can add it to SANDBOX_MCP_ALLOWED_ROOTS");
}

static int show_log(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_FREE char *id = NULL;
    if (sbx_find_subject(request, &id, err) < 0 ||
        sbx_read_log(sbx_config_text(request->context->config, SBX_SET_HOME), id, result, err) < 0)
        return -1;
    const json_t *all = json_object_get(*result, "actions");
    size_t count = json_array_size(all);
    json_t *newest = json_array();
    for (size_t i = count - SBX_MIN(count, (size_t)sbx_json_int(request->args, "limit", INT32_MAX));
         i < count; i++)
        json_array_append(newest, json_array_get(all, i));
    return json_object_set_new(*result, "actions", newest) < 0 ? sbx_fail_memory(err) : 0;
}

static void render_log(const json_t *result, struct sbx_buf *out)
{
    const json_t *actions = json_object_get(result, "actions");
    sbx_line(out, "%s in sandbox %s%s",
             json_array_size(actions) ? "Commands" : "No command has run",
             sbx_json_text(result, "sandbox"), json_array_size(actions) ? ":" : ".");
    for (size_t i = 0; i < json_array_size(actions); i++)
        sbx_render_action(json_array_get(actions, i), OUTPUT_LINES, out);
}

const struct sbx_op sbx_op_log = {
    .name = "log",
    .group = SBX_GROUP_OVERSIGHT,
    .summary = "Show every command that a sandbox was given, and what came of it",
    .details = "The sandbox may have ended, or crashed. With none running, this folder's latest is "
               "meant. --json has more of each command's output.",
    .examples = SBX_LIST("sbx log", "sbx log --sandbox work --limit 10 --json"),
    .params = SBX_PARAMS(&limit, &sbx_param_sandbox),
    .audience = SBX_FOR_REMOTE,
    .on_server = true,
    .run = show_log,
    .render = render_log,
};

static int check_eval(const json_t *args, struct sbx_error *err)
{
    if (!sbx_json_string(args, "task") || sbx_json_string(args, "judge"))
        return 0;
    sbx_fail(err, SBX_INVALID_REQUEST, "--task is for a judge");
    return sbx_hint(err, "give --judge COMMAND too");
}

static int eval(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const char *home = sbx_config_text(request->context->config, SBX_SET_HOME);
    struct sbx_judge model = {sbx_json_string(request->args, "judge"),
                              sbx_json_string(request->args, "task"), request->context->cancel};
    SBX_AUTO_FREE char *id = NULL;
    SBX_AUTO_JSON json_t *evaluation = NULL;
    if (sbx_find_subject(request, &id, err) < 0 ||
        sbx_evaluate_run(home, id, &evaluation, err) < 0 ||
        (model.command && sbx_ask_judge(home, &model, evaluation, err) < 0))
        return -1;
    json_object_set(evaluation, "format", json_object_get(request->args, "format"));
    return sbx_json_give(SBX_TAKE(evaluation), result, err);
}

static void render_eval(const json_t *result, struct sbx_buf *out)
{
    const char *wanted = sbx_json_string(result, "format");
    if (sbx_equal(wanted, "md")) {
        sbx_render_evaluation_markdown(result, out);
    } else if (sbx_equal(wanted, "junit")) {
        sbx_render_evaluation_junit(result, out);
    } else if (sbx_equal(wanted, "json")) {
        sbx_buf_add_json(out, result, JSON_INDENT(2) | JSON_ENSURE_ASCII);
        sbx_buf_add_char(out, '\n');
    } else {
        sbx_render_evaluation(result, out);
    }
}

const struct sbx_op sbx_op_eval = {
    .name = "eval",
    .group = SBX_GROUP_OVERSIGHT,
    .summary = "Sum up a sandbox's commands, risks and traffic, with anomalies and a verdict",
    .details =
        "The verdict is clean, review-recommended, suspicious or blocked, and does not change "
        "the exit status. It covers the sandbox's children. The sandbox may have ended.",
    .examples = SBX_LIST("sbx eval", "sbx eval --format junit > eval.xml",
                         "sbx eval --judge 'ollama run llama3' --task 'Fix the failing test'"),
    .params = SBX_PARAMS(&format, &judge, &task, &sbx_param_sandbox),
    .audience = SBX_FOR_AGENTS,
    .check = check_eval,
    .on_server = true,
    .run = eval,
    .render = render_eval,
    .tools = SBX_TOOLS({"eval", SBX_TOOLSET_CODE, SBX_READ_ONLY | SBX_NEEDS_ROOTS}),
    .fields = SBX_FIELDS({"verdict", "string"}, {"summary", "string"}, {"stats", "object"},
                         {"network", "object"}, {"anomalies", "array"}),
};
