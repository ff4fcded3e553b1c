/* errors */
#include "analysis/verdict.h"
#include "base/text.h"
#include "ops/programs.h"
#include "policy/windows_dlls.h"
#include "report/terminal.h"

static int errors(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *answer = NULL;
    SBX_AUTO_JSON json_t *settled = NULL;
    enum {
        BRIEF_HANG_MS = 1000
    };
    if (sbx_session_ask(request->session, "settle", json_pack("{s:i}", "timeout_ms", BRIEF_HANG_MS),
                        &settled, err) < 0 ||
        sbx_session_ask(request->session, "errors", NULL, &answer, err) < 0)
        return -1;
    json_t *sorted = json_pack("{s:[], s:[], s:[], s:[], s:[]}", "crashes", "missing",
                               "unsupported", "hung", "killed");
    json_array_extend(json_object_get(sorted, "hung"), json_object_get(settled, "hung"));
    size_t index = 0;
    json_t *problem = NULL;
    json_array_foreach(json_object_get(answer, "errors"), index, problem) {
        const char *kind = sbx_json_string(problem, "kind");
        if (sbx_equal(kind, "missing_dll"))
            sbx_json_set_text(problem, "provided_by",
                              sbx_redistributable_for(sbx_json_text(problem, "name")));
        sbx_json_append(sorted,
                        sbx_equal(kind, "crash")         ? "crashes"
                        : sbx_equal(kind, "missing_dll") ? "missing"
                        : sbx_equal(kind, "hang")        ? "hung"
                        : sbx_equal(kind, "killed")      ? "killed"
                                                         : "unsupported",
                        json_incref(problem));
    }
    return sbx_json_give(sorted, result, err);
}

static void render_errors(const json_t *result, struct sbx_buf *out)
{
    size_t before = out->size;
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(result, "crashes"), index, item) {
        SBX_AUTO_BUF struct sbx_buf what = {0};
        sbx_buf_add_crash(&what, item);
        sbx_line(out, "crash: %s (pid %lld): %s", sbx_json_text(item, "process"),
                 (long long)sbx_json_int(item, "pid", 0), sbx_buf_text(&what));
        sbx_lines(out, "", json_object_get(item, "stack"), SBX_LINES_SHOWN);
    }
    json_array_foreach(json_object_get(result, "killed"), index, item)
        sbx_line(out, "killed: %s, by the host's signal %d", sbx_json_text(item, "name"),
                 (int)sbx_json_int(item, "signal", 0));
    json_array_foreach(json_object_get(result, "hung"), index, item)
        sbx_line(out, "not responding: \"%s\" (pid %lld)",
                 sbx_json_text(item, sbx_json_string(item, "title") ? "title" : "process"),
                 (long long)sbx_json_int(item, "pid", 0));
    json_array_foreach(json_object_get(result, "missing"), index, item)
        sbx_line(out, "missing: %s, needed by %s%s%s", sbx_json_text(item, "name"),
                 sbx_json_text(item, "needed_by"),
                 sbx_json_string(item, "provided_by") ? "; it comes with " : "",
                 sbx_json_text(item, "provided_by"));
    json_array_foreach(json_object_get(result, "unsupported"), index, item)
        sbx_line(out, "not on this backend: %s", sbx_json_text(item, "name"));
    if (out->size == before)
        sbx_line(out, "No crash, hang or missing DLL so far.");
}

const struct sbx_op sbx_op_errors = {
    .name = "errors",
    .group = SBX_GROUP_INSIDE,
    .summary = "List the crashes, hung windows and missing DLLs in a sandbox",
    .examples = SBX_LIST("sbx errors"),
    .params = SBX_PARAMS(&sbx_param_sandbox),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .run = errors,
    .render = render_errors,
    .tools = SBX_TOOLS({"app_errors", SBX_TOOLSET_APPS, SBX_READ_ONLY}),
    .fields = SBX_FIELDS({"crashes", "array"}, {"hung", "array"}, {"missing", "array"},
                         {"unsupported", "array"}),
};
