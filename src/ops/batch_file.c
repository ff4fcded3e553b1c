#include "ops/batch_file.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/text.h"
#include "flow/app.h"
#include "flow/detonate.h"
#include "ops/argv.h"
#include "ops/script.h"
#include "ops/table.h"
#include "ops/test_file.h"
#include "sandbox/remote/session.h"

enum {
    LARGEST_FILE = 4 << 20,
    MOST_COMMANDS = 10000,
    MOST_EXPLAINED = 4,
    MOST_NAMED = 20,
    OUTPUT_LIMIT = 16384,
};

struct loading {
    struct sbx_batch_file *file;
    const json_t *shared;
    json_t *asked_of_server; /* the backends that it is known to have */
};

void sbx_batch_file_free(struct sbx_batch_file *file)
{
    for (size_t i = 0; i < file->count; i++)
        json_decref(file->lines[i].given);
    sbx_buf_free(&file->text);
    free(file->lines);
    free(file->folder);
}

static int parse(struct sbx_batch_line *line, struct sbx_error *err)
{
    const char *words = line->text;
    if (sbx_starts_with(words, "sbx ") || sbx_starts_with(words, "sbx\t"))
        words += strlen("sbx");
    if (sbx_script_parse_line(words, &line->op, &line->given, err) < 0)
        return -1;
    if (line->op == &sbx_op_run || line->op == &sbx_op_install_test ||
        line->op == &sbx_op_detonate || line->op == &sbx_op_job)
        return 0;
    sbx_fail(err, SBX_INVALID_REQUEST, "a batch cannot have the command %s", line->op->name);
    return sbx_hint(err, "it takes run, install-test, detonate and job");
}

/* A file may have been written on Windows. */
static void use_slashes(json_t *path)
{
    for (size_t i = 0; i < json_array_size(path); i++)
        use_slashes(json_array_get(path, i));
    SBX_AUTO_FREE char *text = sbx_copy(json_string_value(path));
    if (!text || sbx_names_guest_file(text))
        return;
    json_string_set(path, sbx_replace_all(text, '\\', sbx_path_separators[0]));
}

static void anchor_paths(const struct sbx_batch_file *file, struct sbx_batch_line *line)
{
    for (const struct sbx_param *const *param = line->op->params; *param; param++)
        if ((*param)->traits & SBX_HOST_INPUT)
            use_slashes(json_object_get(line->given, (*param)->name));
    use_slashes(json_object_get(line->given, "junit"));
    const char *junit = sbx_json_string(line->given, "junit");
    if (junit && *junit && !sbx_path_is_absolute(junit)) {
        SBX_AUTO_FREE char *path = sbx_path_join(file->folder, junit);
        sbx_json_set_text(line->given, "junit", path);
    }
    if (line->op == &sbx_op_job && !json_object_get(line->given, "workspace"))
        sbx_json_set_text(line->given, "workspace", file->folder);
}

/* A job's --memory is its memory_mib. */
static const char *own_name_for(const struct sbx_op *op, const char *name)
{
    for (const struct sbx_param *const *param = op->params; *param; param++)
        if (sbx_equal(name, (*param)->other_name))
            return (*param)->name;
    return name;
}

/* A line may repeat what the batch was told, but never loosen it. `args` are the line's own. */
static int add_shared(const json_t *shared, const json_t *args, struct sbx_batch_line *line,
                      struct sbx_error *err)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)shared, name, value) {
        const json_t *own = json_object_get(args, own_name_for(line->op, name));
        if (own && !json_equal(own, value)) {
            SBX_AUTO_FREE char *label = sbx_param_label(&(struct sbx_param){name});
            return sbx_fail(err, SBX_INVALID_REQUEST, "its %s differs from the batch's", label);
        }
        if (!own)
            json_object_set(line->given, name, value);
    }
    return 0;
}

static int check_exists(const json_t *value, struct sbx_error *err)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (check_exists(json_array_get(value, i), err) < 0)
            return -1;
    const char *path = json_string_value(value);
    return !path || sbx_names_guest_file(path) || sbx_exists(path)
               ? 0
               : sbx_fail(err, SBX_NOT_FOUND, "there is no %s", path);
}

static int check_files(const struct sbx_context *context, const struct sbx_op *op,
                       const json_t *args, struct sbx_error *err)
{
    for (const struct sbx_param *const *param = op->params; *param; param++)
        if ((*param)->traits & SBX_HOST_INPUT &&
            check_exists(json_object_get(args, (*param)->name), err) < 0)
            return -1;
    SBX_AUTO(sbx_test_free) struct sbx_test *test = NULL;
    const char *path = sbx_json_string(args, "test");
    return path ? sbx_test_load(context, path, &test, err) : 0;
}

/* Leaves *out alone if the server has been asked about this backend before. */
static int ask_server(struct loading *self, const char *wanted, const struct sbx_backend **out,
                      struct sbx_error *err)
{
    if (json_object_get(self->asked_of_server, wanted ? wanted : ""))
        return 0;
    sbx_json_set_bool(self->asked_of_server, wanted ? wanted : "", true);
    return sbx_remote_find_backend(&self->file->context, wanted, out, err);
}

static int check_machine(struct loading *self, const struct sbx_op *op, const json_t *args,
                         struct sbx_error *err)
{
    const struct sbx_context *context = &self->file->context;
    const char *wanted = sbx_json_string(args, "backend");
    const struct sbx_backend *backend = NULL;
    SBX_AUTO_JSON json_t *plan = NULL;
    SBX_AUTO_JSON json_t *options =
        op == &sbx_op_detonate ? sbx_detonation_options(context, args) : json_deep_copy(args);
    if (sbx_is_remote(context->config)) {
        if ((wanted || op != &sbx_op_job) && ask_server(self, wanted, &backend, err) < 0)
            return -1;
    } else if (op == &sbx_op_job) {
        const char *usual = sbx_config_text(context->config, SBX_SET_PROCESS_BACKEND);
        if (sbx_backend_find_for_commands(wanted ? wanted : usual, &backend, err) < 0)
            return -1;
    } else if (sbx_plan_sandbox(context, options, &plan, err) < 0 ||
               sbx_backend_of(plan, &backend, err) < 0) {
        return -1;
    }
    if (backend && !backend->many_at_once)
        self->file->one_at_a_time = backend->name;
    return 0;
}

static int check_line(struct loading *self, struct sbx_batch_line *line, struct sbx_error *err)
{
    const struct sbx_context *context = &self->file->context;
    SBX_AUTO_JSON json_t *own = NULL;
    SBX_AUTO_JSON json_t *args = NULL;
    if (parse(line, err) < 0)
        return -1;
    anchor_paths(self->file, line);
    if (sbx_op_validate(line->op, context, line->given, &own, err) < 0 ||
        add_shared(self->shared, own, line, err) < 0 ||
        sbx_op_validate(line->op, context, line->given, &args, err) < 0)
        return -1;
    if (sbx_json_bool(args, sbx_param_terminal.name))
        return sbx_fail(err, SBX_INVALID_REQUEST, "a batch has no terminal to give");
    return check_files(context, line->op, args, err) < 0 ? -1
                                                         : check_machine(self, line->op, args, err);
}

static int split_lines(struct sbx_batch_file *file, const char *path, struct sbx_error *err)
{
    if (!(file->lines = calloc(MOST_COMMANDS, sizeof *file->lines)))
        return sbx_fail_memory(err);
    char *rest = file->text.data;
    for (int number = 1; rest; number++) {
        char *text = sbx_script_take_line(&rest);
        if (!text)
            continue;
        if (file->count == MOST_COMMANDS)
            return sbx_fail(err, SBX_INVALID_REQUEST,
                            "%s: line %d: a batch has at most %d commands", path, number,
                            MOST_COMMANDS);
        file->lines[file->count++] = (struct sbx_batch_line){number, text};
    }
    return file->count ? 0
                       : sbx_fail(err, SBX_INVALID_REQUEST,
                                  "%s has no commands, so it could only pass", path);
}

/* What the host or a server lacks is not a fault of the file, and would hold for every line. */
static bool is_fault_of_line(enum sbx_code code)
{
    return code == SBX_INVALID_REQUEST || code == SBX_NOT_FOUND || code == SBX_DENIED;
}

static int check_lines(struct loading *self, const char *path, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf faults = {0};
    struct sbx_error first = {0};
    size_t bad = 0;
    for (size_t i = 0; i < self->file->count; i++) {
        struct sbx_batch_line *line = &self->file->lines[i];
        struct sbx_error why;
        if (sbx_cancel_check(self->file->context.cancel, err) < 0)
            return -1;
        if (check_line(self, line, &why) == 0)
            continue;
        if (bad++ == 0)
            first = why;
        if (bad <= MOST_EXPLAINED)
            sbx_buf_printf(&faults, "%sline %d: %.*s", bad > 1 ? "; " : "", line->number,
                           (int)sbx_utf8_whole(why.message, strnlen(why.message, 180)),
                           why.message);
        else if (bad <= MOST_NAMED)
            sbx_buf_printf(&faults, "%s line %d", bad == MOST_EXPLAINED + 1 ? "; also" : ",",
                           line->number);
        if (!is_fault_of_line(why.code))
            break;
    }
    if (!bad)
        return 0;
    if (bad > MOST_NAMED)
        sbx_buf_printf(&faults, " and %zu more", bad - MOST_NAMED);
    sbx_fail(err, is_fault_of_line(first.code) ? SBX_INVALID_REQUEST : first.code, "%s: %s", path,
             sbx_buf_text(&faults));
    return sbx_hint(err, "nothing has been run%s%s", *first.hint ? "; " : "", first.hint);
}

int sbx_batch_file_load(const struct sbx_context *caller, const char *path, const json_t *shared,
                        struct sbx_batch_file *file, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_path_parent(path);
    if (sbx_read_text_file(path, LARGEST_FILE, &file->text, err) < 0 ||
        sbx_path_resolve(folder, &file->folder, err) < 0 || split_lines(file, path, err) < 0)
        return -1;
    file->context = (struct sbx_context){
        .config = caller->config,
        .audience = caller->audience,
        .cancel = caller->cancel,
        .roots = caller->roots,
        .base_folder = file->folder,
        .output_limit = OUTPUT_LIMIT,
    };
    SBX_AUTO_JSON json_t *asked_of_server = json_object();
    return check_lines(&(struct loading){file, shared, asked_of_server}, path, err);
}
