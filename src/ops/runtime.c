/* runtime add, runtime prefix */
#include "base/fs.h"
#include "ops/table.h"
#include "report/terminal.h"

static const struct sbx_choice runtimes[] = {{"powershell"}, {"pwsh", "powershell"}, {NULL}};

static const struct sbx_param runtime = {
    "runtime", "RUNTIME", "What to add", {SBX_CHOICE, runtimes}, SBX_POSITIONAL | SBX_REQUIRED};
static const struct sbx_param source = {"source", "ZIP|FOLDER",
                                        "PowerShell 7 for Windows on x64, as released or unpacked",
                                        .traits = SBX_POSITIONAL | SBX_HOST_INPUT};

/* A cluster's Wine image is made of what this machine has. */
static int find_local_desktop(const struct sbx_context *context, const struct sbx_backend **out,
                              struct sbx_error *err)
{
    if (sbx_backend_find(sbx_config_text(context->config, SBX_SET_DESKTOP_BACKEND), out, err) < 0)
        return -1;
    return (*out)->is_elsewhere ? sbx_backend_find(NULL, out, err) : 0;
}

static int add_runtime(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const struct sbx_context *context = request->context;
    const char *from = sbx_json_string(request->args, "source");
    const struct sbx_backend *backend = NULL;
    if (find_local_desktop(context, &backend, err) < 0)
        return -1;
    if (!backend->add_powershell)
        return sbx_fail(err, SBX_UNSUPPORTED, "the %s backend takes no runtime%s", backend->name,
                        backend->is_real_windows ? ": Windows has PowerShell already" : "");
    if (from && !sbx_exists(from))
        return sbx_fail(err, SBX_NOT_FOUND, "there is no %s", from);
    sbx_progress(context, from ? "copying PowerShell" : "fetching PowerShell from conda-forge");
    if (backend->add_powershell(sbx_config_text(context->config, SBX_SET_CACHE), from,
                                context->cancel, result, err) < 0)
        return -1;
    sbx_json_set_text(*result, "runtime", "powershell");
    sbx_json_set_text(*result, "backend", backend->name);
    return 0;
}

static void render_runtime(const json_t *result, struct sbx_buf *out)
{
    sbx_line(out, "New %s sandboxes have PowerShell %s, from %s", sbx_json_text(result, "backend"),
             sbx_json_text(result, "version"), sbx_json_text(result, "path"));
}

const struct sbx_op sbx_op_runtime_add = {
    .name = "runtime add",
    .group = SBX_GROUP_HOUSEKEEPING,
    .summary = "Give Wine sandboxes a real PowerShell",
    .details = "It also answers to powershell.exe, and becomes the shell of `sbx exec`. Without a "
               "zip or a folder it comes from conda-forge, through micromamba, mamba or conda, and "
               "its hash is checked.",
    .examples = SBX_LIST("sbx runtime add powershell",
                         "sbx runtime add powershell PowerShell-7.5.4-win-x64.zip"),
    .params = SBX_PARAMS(&runtime, &source),
    .run = add_runtime,
    .render = render_runtime,
};

static const struct sbx_param folder = {
    "folder", "FOLDER", "Build it in this empty folder, with no sandbox, as a Containerfile must",
    .traits = SBX_POSITIONAL};

static void show_progress(void *context, const char *text)
{
    sbx_progress(context, "%s", text);
}

static int make_prefix(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const struct sbx_context *context = request->context;
    const struct sbx_backend *backend = NULL;
    if (find_local_desktop(context, &backend, err) < 0)
        return -1;
    if (!backend->make_base)
        return sbx_fail(err, SBX_UNSUPPORTED, "the %s backend has no Wine prefix", backend->name);
    return backend->make_base(
        &(struct sbx_boot){.folder = sbx_json_string(request->args, "folder"),
                           .cache = sbx_config_text(context->config, SBX_SET_CACHE),
                           .cancel = context->cancel,
                           .progress = show_progress,
                           .context = (void *)context},
        result, err);
}

static void render_prefix(const json_t *result, struct sbx_buf *out)
{
    sbx_line(out, "The base prefix of Wine %s is %s", sbx_json_text(result, "version"),
             sbx_json_text(result, "path"));
}

const struct sbx_op sbx_op_runtime_prefix = {
    .name = "runtime prefix",
    .group = SBX_GROUP_HOUSEKEEPING,
    .summary = "Build the base Wine prefix ahead of time, or for a Wine image",
    .details = "The first Wine sandbox builds it otherwise. It is kept in the cache.",
    .examples = SBX_LIST("sbx runtime prefix", "sbx runtime prefix /prefix --json"),
    .params = SBX_PARAMS(&folder),
    .run = make_prefix,
    .render = render_prefix,
};
