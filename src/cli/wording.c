#include "cli/wording.h"

#include "base/text.h"
#include "ops/argv.h"

const char sbx_about_sbx[] =
    "sbx gives you throwaway machines: boot a clean one, run a build in it, keep the evidence.";

const char sbx_about_every_command[] =
    "Every command takes --help; --json, which prints one JSON object; and --server URL|NAME, to "
    "work through a server. A duration T is seconds, or carries a unit: 500ms, 5m. Exit status: 0 "
    "passed or done, 1 failed or not there, 2 wrong usage, 3 inconclusive, 125 sbx itself failed.";

const char sbx_about_settings[] =
    "Flags override the environment, which overrides your config.yaml (in ~/.config/sbx or "
    "%APPDATA%\\sbx). A repository's .sbx.yaml may set only workdir, tighten network, add "
    "to deny and block, and turn the windows_sandbox switches to their safe side.";

const char *sbx_group_title(size_t group)
{
    static const char *const titles[] = {
        [SBX_GROUP_TESTING] = "Test an app",
        [SBX_GROUP_COMMANDS] = "Run commands on a project, with undo",
        [SBX_GROUP_SANDBOXES] = "Keep a sandbox running",
        [SBX_GROUP_INSIDE] = "Work in it",
        [SBX_GROUP_OVERSIGHT] = "Oversee it",
        [SBX_GROUP_SERVING] = "Serve agents and teams",
        [SBX_GROUP_HOUSEKEEPING] = "Set up and tidy",
    };
    return group < SBX_COUNT(titles) ? titles[group] : NULL;
}

void sbx_add_usage(struct sbx_buf *out, const struct sbx_op *op)
{
    sbx_buf_printf(out, "sbx %s [OPTIONS]", op->name);
    for (const struct sbx_param *const *param = op->params; param && *param; param++)
        if (sbx_param_is_bare(*param))
            sbx_buf_printf(out, (*param)->traits & SBX_REQUIRED ? " %s" : " [%s]",
                           (*param)->placeholder);
}

static char *explain(const char *help, const struct sbx_type *type, const char *fallback)
{
    struct sbx_buf text = {0};
    sbx_buf_add_text(&text, help);
    if (type->choices) {
        sbx_buf_add_text(&text, ": ");
        sbx_buf_add_choices(&text, type->choices, ", ");
    }
    if (fallback)
        sbx_buf_printf(&text, " (default: %s)", fallback);
    return sbx_buf_take(&text);
}

static void add_param(struct sbx_buf *out, const struct sbx_param *param, sbx_row_writer *write)
{
    SBX_AUTO_FREE char *label = sbx_param_label(param);
    bool has_value = !sbx_param_is_bare(param) && param->placeholder;
    SBX_AUTO_FREE char *term =
        sbx_format("%s%s%s%s", label, has_value ? " " : "", has_value ? param->placeholder : "",
                   has_value && param->traits & SBX_REPEATED ? "…" : "");
    SBX_AUTO_FREE char *text = explain(param->help, &param->type, param->fallback);
    if (term && text)
        write(out, term, text);
}

void sbx_add_param_rows(struct sbx_buf *out, const struct sbx_op *op, sbx_row_writer *write)
{
    bool takes_settings = false;
    for (const struct sbx_param *const *param = op->params; param && *param; param++) {
        takes_settings |= !(*param)->help;
        if ((*param)->help)
            add_param(out, *param, write);
    }
    if (takes_settings)
        write(out, "--windows-sandbox-* VALUE",
              "Any windows_sandbox setting; see `sbx help settings`");
}

void sbx_add_setting_rows(struct sbx_buf *out, sbx_row_writer *write)
{
    for (const struct sbx_setting *setting = sbx_settings; setting < sbx_settings + SBX_SETTINGS;
         setting++) {
        SBX_AUTO_FREE char *variable = sbx_setting_variable(setting);
        SBX_AUTO_FREE char *help = explain(setting->help, &setting->type, setting->fallback);
        SBX_AUTO_FREE char *text =
            sbx_format("%s. %s%s%s", help, variable, setting->other_variable ? " or " : "",
                       setting->other_variable ? setting->other_variable : "");
        if (text)
            write(out, setting->key, text);
    }
    write(out, "presets", "Your own presets, each with its rules. SBX_PRESETS, in YAML");
}
