#include "flow/provision.h"

#include "analysis/script_errors.h"
#include "flow/exec.h"
#include "flow/setup.h"

static const char setup_folder[] = "C:\\provision\\";

/* A script goes on after a command that is not there, and may exit with 0 and its work undone. */
static int check_nothing_lacked(const struct sbx_backend *backend, const char *name,
                                const json_t *outcome, struct sbx_error *err)
{
    SBX_AUTO_FREE char *lacked =
        backend->is_real_windows ? NULL : sbx_lacked_command(sbx_json_text(outcome, "stderr"));
    if (!lacked)
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED,
             "%s called %s, which PowerShell lacks on the %s backend and Windows may have", name,
             lacked, backend->name);
    return sbx_hint(err, "test it on real Windows");
}

int sbx_provision(struct sbx_timeline *timeline, const char *path, int64_t timeout, bool debug,
                  struct sbx_error *err)
{
    SBX_AUTO_SETUP struct sbx_setup setup = {0};
    json_t *command = NULL;
    if (sbx_setup_inspect(path, &setup, err) < 0)
        return -1;
    const char *name = setup.app.payload.name;
    sbx_step(timeline, "install %s", name);
    if (sbx_setup_push(timeline->session, &setup, setup_folder, err) < 0 ||
        sbx_setup_command(timeline->session, &setup, NULL, NULL, &command, err) < 0)
        return -1;

    sbx_json_set_int(command, "timeout_ms", timeout);
    sbx_json_set_bool(command, "debug", debug);
    /* Installers hand over to copies of themselves. */
    sbx_json_set_bool(command, "whole_tree", true);
    struct sbx_context quiet = {.config = timeline->context->config};
    SBX_AUTO_JSON json_t *outcome = NULL;
    if (sbx_exec(&quiet, timeline->session, command, &outcome, err) < 0)
        return -1;
    sbx_json_append(timeline->result, "provisioned", json_string(name));
    sbx_json_set_bool(timeline->result, "clean_machine", false);

    long long code = sbx_json_int(outcome, "exit_code", -1);
    const char *note = json_string_value(json_array_get(json_object_get(outcome, "notes"), 0));
    if (note)
        return sbx_fail(err, SBX_FAILED, "%s did not install: %s", name, note);
    if (code != 0 && !sbx_means_reboot(code))
        return sbx_fail(err, SBX_FAILED, "%s did not install: it exited with code %lld", name,
                        code);
    return check_nothing_lacked(timeline->session->backend, name, outcome, err);
}
