#include "cli/cli.h"

#include "base/solo.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/json_printer.h"
#include "ops/argv.h"
#include "ops/remote.h"
#include "ops/table.h"
#include "policy/servers.h"
#include "report/terminal.h"
#include "sandbox/state.h"

enum {
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_SBX_FAILED = 125,
    STATUS_INTERRUPTED = 130
};

struct invocation {
    const struct sbx_op *op; /* NULL for help and the version */
    char *topic;
    json_t *given;
    bool json;
    bool help;
    bool version;
    char *server;
};

static void invocation_free(struct invocation *invocation)
{
    json_decref(invocation->given);
    free(invocation->topic);
    free(invocation->server);
}

static const struct sbx_param json_flag = {"json", .type = {SBX_BOOL}};
static const struct sbx_param *const global_flags[] = {
    &json_flag,
    &(const struct sbx_param){"help", .type = {SBX_BOOL}, .other_name = "h"},
    &(const struct sbx_param){"version", .type = {SBX_BOOL}},
    &(const struct sbx_param){"server"},
    NULL,
};

static int take_switch(json_t *given, const char *name, bool *is_on, struct sbx_error *err)
{
    const json_t *word = json_object_get(given, name);
    SBX_AUTO_JSON json_t *value = NULL;
    if (word && sbx_value_from_json(&(struct sbx_type){SBX_BOOL}, word, &value, err) < 0)
        return sbx_fail_within(err, "--%s", name);
    json_object_del(given, name);
    *is_on = json_is_true(value);
    return 0;
}

/* Flags may come before the command too; these are the ones whose value could be taken for it. */
static size_t find_word(const struct sbx_names *words, size_t at)
{
    static const char *const with_value[] = {"--sandbox", "--server",   "--backend", "--provider",
                                             "--network", "--toolsets", NULL};
    while (at < words->count && words->items[at][0] == '-')
        at += sbx_matches_one_of(words->items[at], with_value) ? 2 : 1;
    return SBX_MIN(at, words->count);
}

static char *join_words(const char *first, const char *second)
{
    return second && sbx_command_has_second_word(first) ? sbx_format("%s %s", first, second)
                                                        : sbx_copy(first);
}

static int parse(const struct sbx_names *words, struct invocation *invocation,
                 struct sbx_error *err)
{
    static const struct sbx_param topic = {"topic", .traits = SBX_POSITIONAL};
    static const struct sbx_param subtopic = {"subtopic", .traits = SBX_POSITIONAL};
    const struct sbx_op no_op = {"sbx",
                                 .params = (const struct sbx_param *[]){&topic, &subtopic, NULL}};

    /* Until the words make sense, any --json among them decides how to complain. */
    for (size_t i = 1; i < words->count && !sbx_equal(words->items[i], "--"); i++)
        invocation->json |= sbx_equal(words->items[i], "--json");
    size_t at = find_word(words, 1);
    const char *first = words->items[at];
    size_t second =
        first && sbx_command_has_second_word(first) ? find_word(words, at + 1) : words->count;
    SBX_AUTO_FREE char *command = join_words(first, words->items[second]);
    bool is_own = !command || sbx_equal(command, "help") || sbx_equal(command, "version");
    bool is_family = sbx_command_is_family(command); /* which has help, and nothing else */
    if (!is_own && !is_family && sbx_command_find(command, &invocation->op, err) < 0)
        return -1;

    /* The arguments lie before, between and after the command's words. */
    const struct sbx_op *op = invocation->op ? invocation->op : &no_op;
    json_t *given = invocation->given = json_object();
    const size_t bounds[] = {0, at, second, words->count};
    for (size_t i = 1; i < SBX_COUNT(bounds); i++) {
        size_t start = bounds[i - 1] + 1;
        if (start < bounds[i] && sbx_parse_argv(op, global_flags, words->items + start,
                                                bounds[i] - start, given, err) < 0)
            return -1;
    }
    if (take_switch(given, "json", &invocation->json, err) < 0 ||
        take_switch(given, "version", &invocation->version, err) < 0 ||
        take_switch(given, "help", &invocation->help, err) < 0)
        return -1;
    if (sbx_op_takes(op, "json")) /* a server prints for itself */
        sbx_json_set_bool(given, "json", invocation->json);
    invocation->version |= sbx_equal(command, "version");
    invocation->help |= is_own;
    if (is_family && !invocation->help)
        return sbx_command_find(command, &invocation->op, err);
    invocation->topic =
        is_own ? join_words(sbx_json_string(given, "topic"), sbx_json_string(given, "subtopic"))
               : SBX_TAKE(command);
    invocation->server = sbx_copy(sbx_json_string(given, "server"));
    json_object_del(given, "server");
    return 0;
}

static int status_of_error(const struct sbx_op *op, enum sbx_code code)
{
    if (code == SBX_CANCELLED)
        return STATUS_INTERRUPTED;
    if (op && op->passes_status)
        return STATUS_SBX_FAILED;
    switch (code) {
    case SBX_INVALID_REQUEST:
        return STATUS_USAGE;
    case SBX_NOT_FOUND:
    case SBX_CONFLICT:
    case SBX_DENIED:
    case SBX_TIMEOUT:
    case SBX_FAILED:
        return STATUS_FAILED;
    default:
        return STATUS_SBX_FAILED;
    }
}

static int present_error(const struct invocation *invocation, const struct sbx_error *err)
{
    if (invocation->json) {
        SBX_AUTO_JSON json_t *value =
            json_pack("{s:i, s:o}", "schema", SBX_SCHEMA, "error", sbx_error_to_json(err));
        sbx_print_json(value);
    } else {
        SBX_AUTO_BUF struct sbx_buf text = {0};
        sbx_line(&text, "sbx: %s", err->message);
        if (*err->hint)
            sbx_line(&text, "     %s", err->hint);
        sbx_console_write(SBX_STDERR, &text);
    }
    return status_of_error(invocation->op, err->code);
}

static int present_result(const struct invocation *invocation, json_t *result,
                          struct sbx_json_printer *printer)
{
    const struct sbx_op *op = invocation->op;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (!invocation->json && op->passes_status) {
        /* Its output has passed through already, and stdout is the command's alone. */
        for (size_t i = 0; i < json_array_size(json_object_get(result, "notes")); i++)
            sbx_line(&text, "sbx: %s",
                     json_string_value(json_array_get(json_object_get(result, "notes"), i)));
    } else if (!invocation->json) {
        op->render(result, &text);
    }
    if ((invocation->json
             ? sbx_print_result(printer, result)
             : sbx_console_write(op->passes_status ? SBX_STDERR : SBX_STDOUT, &text)) < 0)
        return STATUS_SBX_FAILED;
    return op->exit_status ? op->exit_status(result) : 0;
}

static int present_help(const struct invocation *invocation)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    struct sbx_error err;
    if (invocation->version)
        sbx_buf_add_text(&text, invocation->json ? SBX_VERSION : "sbx " SBX_VERSION "\n");
    else if (sbx_help(invocation->topic, &text, &err) < 0)
        return present_error(invocation, &err);
    SBX_AUTO_JSON json_t *value =
        json_pack("{s:i, s:s}", "schema", SBX_SCHEMA, invocation->version ? "version" : "help",
                  sbx_buf_text(&text));
    return (invocation->json ? sbx_print_json(value) : sbx_console_write(SBX_STDOUT, &text)) < 0
               ? STATUS_SBX_FAILED
               : 0;
}

static int perform(const struct invocation *invocation, const struct sbx_config *config,
                   sbx_op_performer *performer, struct sbx_json_printer *printer, json_t **result,
                   struct sbx_error *err)
{
    static struct sbx_cancel interrupted;
    sbx_debug_configure(sbx_config_debug_level(config), sbx_config_bool(config, SBX_SET_DEBUG_JSON),
                        "sbx");
    sbx_debug(SBX_DEBUG_INFO, "sbx %s: %s", SBX_VERSION, invocation->op->name);
    bool streams = invocation->op->passes_status;
    if (streams && !sbx_is_remote(config))
        sbx_solo_begin(&interrupted);
    else
        sbx_cancel_on_interrupt(&interrupted);

    SBX_AUTO_FREE char *default_sandbox = sbx_environment("SBX_SANDBOX");
    struct sbx_context context = {
        .config = config,
        .audience = SBX_FOR_LOCAL,
        .cancel = &interrupted,
        .roots = config->values[SBX_SET_ALLOWED_ROOTS],
        .default_sandbox = default_sandbox,
        .user = invocation->json ? printer : NULL,
        .approver = sbx_console_approver(),
        .on_item = sbx_json_printer_take,
        .on_progress = sbx_console_progress,
        .on_milestone = sbx_console_milestone,
        .on_output = streams && !invocation->json ? sbx_console_guest_output : NULL,
        .input = streams && !sbx_is_null(SBX_STDIN) ? sbx_standard_stream(SBX_STDIN) : NULL,
        .is_foreground = streams,
    };
    if (!streams && invocation->op->render)
        sbx_console_progress(NULL, invocation->op->name);
    int status = performer(invocation->op, &context, invocation->given, result, err);
    sbx_console_end_progress();
    sbx_solo_end();
    return status;
}

int sbx_cli_main(const struct sbx_names *words)
{
    SBX_AUTO(invocation_free) struct invocation invocation = {0};
    SBX_AUTO_JSON json_t *result = NULL;
    SBX_AUTO(sbx_json_printer_free) struct sbx_json_printer printer = {0};
    struct sbx_error err;
    if (parse(words, &invocation, &err) < 0)
        return present_error(&invocation, &err);
    if (invocation.help || invocation.version)
        return present_help(&invocation);
    SBX_AUTO_CONFIG struct sbx_config config = {0};
    if (sbx_config_load(&config, &err) < 0)
        return present_error(&invocation, &err);
    if (invocation.server)
        sbx_choose_server(&config, invocation.server);
    if (perform(&invocation, &config, sbx_op_perform, &printer, &result, &err) < 0)
        return present_error(&invocation, &err);
    if (json_object_get(result, "waited")) /* --no-wait gives an operation */
        invocation.op = &sbx_op_wait;
    return invocation.op->render ? present_result(&invocation, result, &printer) : 0;
}

bool sbx_cli_exec_locally(const struct sbx_names *words, int *status)
{
    static const struct sbx_param *const flags[] = {&json_flag, NULL};
    SBX_AUTO(invocation_free) struct invocation invocation = {&sbx_op_exec, .given = json_object()};
    SBX_AUTO_JSON json_t *result = NULL;
    SBX_AUTO(sbx_json_printer_free) struct sbx_json_printer printer = {0};
    SBX_AUTO_CONFIG struct sbx_config config = {0};
    struct sbx_error err;
    if (sbx_parse_argv(&sbx_op_exec, flags, words->items + 2, words->count - 2, invocation.given,
                       &err) < 0 ||
        json_object_get(invocation.given, sbx_param_no_wait.name) ||
        take_switch(invocation.given, "json", &invocation.json, &err) < 0 ||
        sbx_config_load(&config, &err) < 0 || sbx_is_remote(&config))
        return false;
    *status = perform(&invocation, &config, sbx_op_perform_locally, &printer, &result, &err) < 0
                  ? present_error(&invocation, &err)
                  : present_result(&invocation, result, &printer);
    return true;
}
