#include "cli/cli.h"

#include "base/solo.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/invocation.h"
#include "cli/json_printer.h"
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

static int present_error(const struct sbx_invocation *invocation, const struct sbx_error *err)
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

static int present_result(const struct sbx_invocation *invocation, json_t *result,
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

static int present_help(const struct sbx_invocation *invocation)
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

static int perform(const struct sbx_invocation *invocation, const struct sbx_config *config,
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
    SBX_AUTO_INVOCATION struct sbx_invocation invocation = {0};
    SBX_AUTO_JSON json_t *result = NULL;
    SBX_AUTO(sbx_json_printer_free) struct sbx_json_printer printer = {0};
    struct sbx_error err;
    if (sbx_invocation_parse(words, &invocation, &err) < 0)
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

bool sbx_cli_run_locally(const struct sbx_names *words, int *status)
{
    SBX_AUTO_INVOCATION struct sbx_invocation invocation = {0};
    SBX_AUTO_JSON json_t *result = NULL;
    SBX_AUTO(sbx_json_printer_free) struct sbx_json_printer printer = {0};
    SBX_AUTO_CONFIG struct sbx_config config = {0};
    struct sbx_error err;
    if (!sbx_invocation_parse_command(words, &invocation) || sbx_config_load(&config, &err) < 0 ||
        sbx_is_remote(&config))
        return false;
    *status = perform(&invocation, &config, sbx_op_perform_locally, &printer, &result, &err) < 0
                  ? present_error(&invocation, &err)
                  : present_result(&invocation, result, &printer);
    return true;
}
