/* doctor */
#include "base/fs.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "ops/remote.h"
#include "ops/selftest.h"
#include "ops/table.h"
#include "ops/trial_job.h"
#include "report/selftest.h"
#include "report/terminal.h"
#include "sandbox/remote/session.h"

static const struct sbx_param selftest = {
    "selftest",
    NULL,
    "Then run the samples through every feature, and write a report to attach to a bug",
    {SBX_BOOL}};

static void check_folder(json_t *checks, const char *name, const char *path, const char *variable)
{
    SBX_AUTO_FREE char *trial = sbx_trial_folder_near(path);
    SBX_AUTO_FREE char *remedy = sbx_format("set %s to a folder that you can write in", variable);
    struct sbx_error err;
    if (sbx_make_folder(trial, &err) == 0 && sbx_remove_tree(trial, &err) == 0)
        sbx_add_check(checks, name, SBX_CHECK_OK, path, NULL);
    else
        sbx_add_check(checks, name, SBX_CHECK_FAILED, err.message, remedy);
}

static bool has_no_failure(const json_t *checks)
{
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (sbx_equal(sbx_json_string(json_array_get(checks, i), "status"), "failed"))
            return false;
    return true;
}

static void check_backend(const struct sbx_context *context, const struct sbx_backend *backend,
                          json_t *checks)
{
    if (backend->diagnose)
        backend->diagnose(sbx_config_text(context->config, SBX_SET_CACHE), checks);
    if (backend->takes_policy && has_no_failure(checks))
        sbx_check_trial_job(context, backend, checks);
}

/* Unless one backend was asked about, the one for commands is checked too, under its name. */
static struct sbx_selftest_subject check_other_backend(const struct sbx_context *context,
                                                       const struct sbx_backend *first,
                                                       json_t *checks, json_t *usable)
{
    const char *name = sbx_config_text(context->config, SBX_SET_PROCESS_BACKEND);
    const struct sbx_backend *backend = NULL;
    SBX_AUTO_JSON json_t *own = json_array();
    if (sbx_backend_find_for_commands(name, &backend, &(struct sbx_error){0}) < 0 ||
        backend == first)
        return (struct sbx_selftest_subject){0};
    const char *absence = backend->why_absent ? backend->why_absent() : NULL;
    if (absence)
        sbx_add_check(own, "system", SBX_CHECK_WARNING, absence, NULL);
    else
        check_backend(context, backend, own);
    bool is_usable = !absence && has_no_failure(own);
    if (is_usable)
        json_array_append_new(usable, json_string(backend->name));
    size_t index = 0;
    json_t *check = NULL;
    json_array_foreach(own, index, check)
        json_object_set_new(check, "name",
                            sbx_json_format("%s %s", backend->name, sbx_json_text(check, "name")));
    json_array_extend(checks, own);
    return (struct sbx_selftest_subject){backend, is_usable, absence};
}

static int doctor_server(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const struct sbx_context *context = request->context;
    const char *wanted = sbx_json_string(request->args, "backend");
    json_t *checks = json_array();
    json_t *usable = json_array();
    if (!(context->audience & SBX_FOR_REMOTE))
        check_folder(checks, "home", sbx_config_text(context->config, SBX_SET_HOME), "SBX_HOME");
    sbx_check_server(context, wanted, checks, usable);
    bool ok = has_no_failure(checks);
    SBX_AUTO_JSON json_t *found =
        json_pack("{s:b, s:s, s:s?, s:b, s:o, s:o}", "ok", ok, "version", SBX_VERSION, "backend",
                  wanted ? wanted : json_string_value(json_array_get(usable, 0)), "remote", true,
                  "checks", checks, "usable", usable);
    struct sbx_selftest_subject subjects[2] = {{.is_usable = ok}};
    if (found && sbx_json_bool(request->args, "selftest") &&
        ((ok && sbx_remote_find_backend(context, wanted, &subjects[0].backend, err) < 0) ||
         sbx_selftest(context, subjects, found, err) < 0))
        return -1;
    return sbx_json_give(SBX_TAKE(found), result, err);
}

static int doctor(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const struct sbx_config *config = request->context->config;
    if (sbx_is_remote(config) || request->context->audience & SBX_FOR_REMOTE)
        return doctor_server(request, result, err);
    const char *cache = sbx_config_text(config, SBX_SET_CACHE);
    json_t *checks = json_array();
    check_folder(checks, "home", sbx_config_text(config, SBX_SET_HOME), "SBX_HOME");
    check_folder(checks, "cache", cache, "SBX_CACHE");

    const char *wanted = sbx_json_string(request->args, "backend");
    const struct sbx_backend *backend = NULL;
    if (sbx_backend_find(wanted ? wanted : sbx_config_text(config, SBX_SET_DESKTOP_BACKEND),
                         &backend, err) < 0)
        sbx_add_check(checks, "backend", SBX_CHECK_FAILED, err->message, err->hint);
    else
        check_backend(request->context, backend, checks);

    json_t *usable = json_array();
    bool is_usable = backend && has_no_failure(checks);
    if (is_usable)
        json_array_append_new(usable, json_string(backend->name));
    struct sbx_selftest_subject subjects[2] = {{backend, is_usable}};
    if (!wanted)
        subjects[1] = check_other_backend(request->context, backend, checks, usable);
    bool ok = has_no_failure(checks);
    SBX_AUTO_JSON json_t *found =
        json_pack("{s:b, s:s, s:s?, s:o, s:o}", "ok", ok, "version", SBX_VERSION, "backend",
                  backend ? backend->name : wanted, "checks", checks, "usable", usable);
    if (found && sbx_json_bool(request->args, "selftest") &&
        sbx_selftest(request->context, subjects, found, err) < 0)
        return -1;
    return sbx_json_give(SBX_TAKE(found), result, err);
}

static void render_conclusion(const json_t *result, struct sbx_buf *out)
{
    size_t index = 0;
    const json_t *name = NULL;
    const char *where = sbx_json_bool(result, "remote") ? "through the server" : "here";
    json_array_foreach(json_object_get(result, "usable"), index, name)
        sbx_line(out, "The %s backend can run %s.", json_string_value(name), where);
    if (!sbx_json_bool(result, "ok"))
        sbx_line(out, "%s cannot run %s until that is mended.",
                 index ? "Other sandboxes" : "Sandboxes", where);
}

static void render_doctor(const json_t *result, struct sbx_buf *out)
{
    size_t index = 0;
    const json_t *check = NULL;
    json_array_foreach(json_object_get(result, "checks"), index, check) {
        sbx_line(out, "%-8s %-15s %s", sbx_json_text(check, "status"), sbx_json_text(check, "name"),
                 sbx_json_text(check, "detail"));
        if (sbx_json_string(check, "remedy"))
            sbx_line(out, "%-8s %-15s %s", "", "remedy:", sbx_json_text(check, "remedy"));
    }
    if (json_object_get(result, "selftest"))
        sbx_render_selftest(result, out);
    else
        render_conclusion(result, out);
}

static int status_of_doctor(const json_t *result)
{
    return !sbx_json_bool(result, "ok");
}

const struct sbx_op sbx_op_doctor = {
    .name = "doctor",
    .group = SBX_GROUP_HOUSEKEEPING,
    .summary =
        "Check that sandboxes can run here or on the server, and say how to mend what is wrong",
    .examples = SBX_LIST("sbx doctor", "sbx doctor --selftest", "sbx doctor --backend wine --json"),
    .params = SBX_PARAMS(&sbx_param_backend, &selftest),
    .audience = SBX_FOR_AGENTS,
    .run = doctor,
    .render = render_doctor,
    .exit_status = status_of_doctor,
    .tools = SBX_TOOLS({"health", SBX_TOOLSET_CODE, SBX_READ_ONLY,
                        .recovery = "tell the user the remedy of each failed check"}),
    .fields = SBX_FIELDS({"ok", "boolean"}, {"version", "string"}, {"backend", "string?"},
                         {"checks", "array"}),
};
