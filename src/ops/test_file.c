#include "ops/test_file.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/text.h"
#include "flow/script_test.h"
#include "ops/powershell_test.h"
#include "ops/script.h"
#include "policy/roots.h"

enum {
    LARGEST_TEST = 1 << 20,
    STEP_OUTPUT_LIMIT = 16384
};

struct step {
    int line;
    const char *text;
    const struct sbx_op *op;
    json_t *given;
};

struct test_file {
    struct sbx_test test;
    struct sbx_buf text; /* the steps point into it */
    struct step *steps;
    size_t count;
    char *folder;
    json_t *roots;
    struct sbx_context context; /* a line's: its own sandbox, and the files beside the test */
};

void sbx_test_free(struct sbx_test **test)
{
    SBX_AUTO_FREE struct test_file *file = (struct test_file *)SBX_TAKE(*test);
    if (!file)
        return;
    for (size_t i = 0; i < file->count; i++)
        json_decref(file->steps[i].given);
    sbx_buf_free(&file->text);
    json_decref(file->roots);
    free(file->steps);
    free(file->folder);
}

/* Fails with SBX_FAILED or the like if the step does. */
static int perform(const struct step *step, const struct sbx_context *context,
                   struct sbx_trial *trial, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *result = NULL;
    if (sbx_op_perform(step->op, context, step->given, &result, err) < 0)
        return -1;
    const char *picture =
        json_string_value(json_array_get(json_object_get(result, "screenshots"), 0));
    if (picture) {
        sbx_step_add_picture(trial->timeline, picture);
    } else if (!step->op->passes_status) {
        SBX_AUTO_BUF struct sbx_buf output = {0};
        step->op->render(result, &output);
        sbx_step_add_output(trial->timeline, sbx_buf_text(&output));
    }
    return step->op->passes_status ? sbx_trial_take_command(trial, result, err) : 0;
}

static int run_steps(const struct sbx_test *test, struct sbx_trial *trial, struct sbx_error *err)
{
    const struct test_file *file = (const struct test_file *)test;
    struct sbx_context context = file->context;
    context.session = trial->timeline->session;
    context.cancel = trial->cancel;
    for (const struct step *step = file->steps;
         step < file->steps + file->count && !*trial->failure; step++) {
        sbx_step(trial->timeline, "%s", step->text);
        sbx_json_set_int(trial->timeline->step, "line", step->line);
        if (perform(step, &context, trial, err) < 0) {
            SBX_AUTO_FREE char *where = sbx_format("%s failed at line %d", test->name, step->line);
            if (sbx_trial_take_error(trial, where, err) < 0)
                return -1;
            sbx_json_set_int(trial->timeline->result, "failed_line", step->line);
        }
        if (!sbx_json_string(trial->timeline->step, "screenshot") &&
            sbx_step_screenshot(trial->timeline, err) < 0)
            return -1;
    }
    return 0;
}

static int run_batch(const struct sbx_test *test, struct sbx_trial *trial, struct sbx_error *err)
{
    return sbx_run_batch_test(test->name, &((const struct test_file *)test)->text, trial, err);
}

static int run_powershell(const struct sbx_test *test, struct sbx_trial *trial,
                          struct sbx_error *err)
{
    const struct test_file *file = (const struct test_file *)test;
    return sbx_run_powershell_test(test->name, &file->text, &file->context, trial, err);
}

static int check_step(const struct test_file *file, const struct sbx_context *caller,
                      struct step *step, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *args = NULL;
    if (sbx_script_parse_line(step->text, &step->op, &step->given, err) < 0 ||
        sbx_op_validate(step->op, &file->context, step->given, &args, err) < 0)
        return -1;
    for (const struct sbx_param *const *param = step->op->params; param && *param; param++) {
        const char *path =
            (*param)->traits & SBX_HOST_INPUT ? sbx_json_string(args, (*param)->name) : NULL;
        if (path && !sbx_roots_allow(caller->roots, path))
            return sbx_fail(err, SBX_DENIED,
                            "%s is outside the allowed roots (SANDBOX_MCP_ALLOWED_ROOTS)", path);
        if (path && !sbx_exists(path))
            return sbx_fail(err, SBX_NOT_FOUND, "there is no %s", path);
    }
    return 0;
}

static int read_steps(struct test_file *file, const struct sbx_context *caller, const char *path,
                      struct sbx_error *err)
{
    size_t lines = 1;
    for (const char *c = file->text.data; *c; c++)
        lines += *c == '\n';
    if (!(file->steps = calloc(lines, sizeof *file->steps)))
        return sbx_fail_memory(err);
    char *rest = file->text.data;
    for (int line = 1; rest; line++) {
        char *text = sbx_script_take_line(&rest);
        if (!text)
            continue;
        struct step *step = &file->steps[file->count++];
        *step = (struct step){line, text};
        if (check_step(file, caller, step, err) < 0) {
            err->code = SBX_INVALID_REQUEST;
            return sbx_fail_within(err, "%s: line %d", path, line);
        }
    }
    return file->count ? 0
                       : sbx_fail(err, SBX_INVALID_REQUEST,
                                  "%s has no commands, so it could only pass", path);
}

static int load(struct test_file *file, const struct sbx_context *context, const char *path,
                struct sbx_error *err)
{
    file->test.name = sbx_path_name(path);
    file->context = (struct sbx_context){
        .config = context->config,
        .audience = SBX_FOR_TEST,
        .output_limit = STEP_OUTPUT_LIMIT,
    };
    if (sbx_ends_with_any_case(path, ".cmd") || sbx_ends_with_any_case(path, ".bat"))
        file->test.run = run_batch;
    else if (sbx_ends_with_any_case(path, ".ps1"))
        file->test.run = run_powershell;
    if (file->test.run)
        return sbx_read_script_test(path, LARGEST_TEST, &file->text, err);
    if (!sbx_ends_with_any_case(path, ".sbx")) {
        sbx_fail(err, SBX_INVALID_REQUEST, "cannot run %s as a test", path);
        return sbx_hint(err, "--test takes a .sbx, .ps1 or .cmd file");
    }
    SBX_AUTO_FREE char *folder = sbx_path_parent(path);
    if (sbx_read_text_file(path, LARGEST_TEST, &file->text, err) < 0 ||
        sbx_path_resolve(folder, &file->folder, err) < 0)
        return -1;
    file->test.run = run_steps;
    file->roots = json_pack("[o]", sbx_json_from_text(file->folder));
    file->context.roots = file->roots;
    file->context.roots_hint = "a test can use only the files in its own folder";
    file->context.base_folder = file->folder;
    return file->roots ? read_steps(file, context, path, err) : sbx_fail_memory(err);
}

int sbx_test_load(const struct sbx_context *context, const char *path, struct sbx_test **out,
                  struct sbx_error *err)
{
    struct test_file *file = calloc(1, sizeof *file);
    if (!file)
        return sbx_fail_memory(err);
    SBX_AUTO(sbx_test_free) struct sbx_test *test = &file->test;
    if (load(file, context, path, err) < 0)
        return -1;
    *out = SBX_TAKE(test);
    return 0;
}
