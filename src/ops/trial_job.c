#include "ops/trial_job.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "ops/table.h"

char *sbx_trial_folder_near(const char *path)
{
    SBX_AUTO_FREE char *folder = sbx_copy(path);
    while (folder && !sbx_exists(folder) && *sbx_path_name(folder)) {
        SBX_AUTO_FREE char *child = SBX_TAKE(folder);
        folder = sbx_path_parent(child);
    }
    SBX_AUTO_FREE char *name = sbx_format(".sbx-doctor-%08x", (unsigned)sbx_random());
    return sbx_path_join(folder, name);
}

static int run_trial(const struct sbx_context *context, const struct sbx_backend *backend,
                     const char *folder, json_t **result, struct sbx_error *err)
{
    SBX_AUTO_FREE char *project = sbx_path_join(folder, "project");
    SBX_AUTO_FREE char *state = sbx_path_join(folder, "state");
    SBX_AUTO_JSON json_t *home = json_string(state);
    /* The host is on trial, not the user's policy. */
    struct sbx_config config = {.values = {[SBX_SET_HOME] = home, [SBX_SET_CACHE] = home}};
    for (int id = SBX_SET_KUBERNETES_CONTEXT; id <= SBX_SET_KUBERNETES_BOOT_TIMEOUT; id++)
        config.values[id] = context->config->values[id];
    struct sbx_context own = {&config, SBX_FOR_LOCAL, context->cancel};
    SBX_AUTO_JSON json_t *args =
        json_pack("{s:s, s:s, s:s, s:i}", "backend", backend->name, "workspace", project, "command",
                  "echo trial > file", "timeout", 60);
    if (backend->revoke_grants) /* or the trial would leave grants on the user's tools */
        sbx_json_set_text(args, "mirror_env", "none");
    if (sbx_make_folders(project, err) < 0 ||
        sbx_op_perform(&sbx_op_job, &own, args, result, err) < 0)
        return -1;
    SBX_AUTO_FREE char *written = sbx_path_join(project, "file");
    if (json_array_size(json_object_get(*result, "changes")) == 1 && !sbx_exists(written))
        return 0;
    return sbx_fail(err, SBX_INTERNAL, "a trial command's write was not kept apart: %s",
                    sbx_json_text(*result, "stderr"));
}

void sbx_check_trial_job(const struct sbx_context *context, const struct sbx_backend *backend,
                         json_t *checks)
{
    /* On the file system where real runs go, which decides whether they get an overlay. */
    SBX_AUTO_FREE char *folder =
        sbx_trial_folder_near(sbx_config_text(context->config, SBX_SET_HOME));
    SBX_AUTO_JSON json_t *result = NULL;
    struct sbx_error err;
    int status = run_trial(context, backend, folder, &result, &err);
    sbx_remove_tree(folder, NULL);
    if (status < 0) {
        sbx_add_check(checks, "trial", SBX_CHECK_FAILED, err.message, err.hint);
        return;
    }
    const char *mode = sbx_json_text(json_object_get(result, "workspace"), "mode");
    SBX_AUTO_BUF struct sbx_buf detail = {0};
    sbx_buf_printf(&detail, "a job took %s, confined, with its workspace as %s %s.",
                   sbx_duration_text(sbx_json_int(result, "duration_ms", 0)).text,
                   sbx_equal(mode, "overlay") ? "an" : "a", mode);
    /* All but the last, which counts its changes. */
    const json_t *notes = json_object_get(result, "notes");
    for (size_t i = 0; i + 1 < json_array_size(notes); i++)
        sbx_buf_add_item(&detail, " ", json_string_value(json_array_get(notes, i)));
    sbx_add_check(checks, "trial", json_array_size(notes) > 1 ? SBX_CHECK_WARNING : SBX_CHECK_OK,
                  sbx_buf_text(&detail), NULL);
}
