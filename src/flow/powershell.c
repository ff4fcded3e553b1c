#include "flow/powershell.h"

#include "analysis/script_errors.h"
#include "base/winpath.h"
#include "wire/powershell.h"

int sbx_powershell_check(struct sbx_session *session, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *status = json_incref(session->status);
    if (!status && sbx_session_ask(session, "status", NULL, &status, err) < 0)
        return -1;
    if (sbx_json_bool(json_object_get(status, "guest"), "powershell"))
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "this %s sandbox has no real PowerShell",
             session->backend->name);
    if (session->backend->is_elsewhere)
        return sbx_hint(err, "run `sbx runtime add powershell`, and build the Wine image again");
    return session->backend->add_powershell ? sbx_hint(err, "run `sbx runtime add powershell`")
                                            : -1;
}

static int give_command(struct sbx_session *session, const char *option, const char *value,
                        const char *args, json_t **command, struct sbx_error *err)
{
    if (sbx_powershell_check(session, err) < 0)
        return -1;
    SBX_AUTO_BUF struct sbx_buf tail = {0};
    sbx_buf_printf(&tail, SBX_POWERSHELL_OPTIONS " %s", option);
    sbx_buf_add_argument(&tail, value);
    if (args && *args)
        sbx_buf_add_item(&tail, " ", args);
    return sbx_json_give(
        tail.failed ? NULL
                    : json_pack("{s:s, s:s}", "program", SBX_POWERSHELL_PROGRAM, "args", tail.data),
        command, err);
}

int sbx_powershell_command(struct sbx_session *session, const char *script, const char *args,
                           json_t **command, struct sbx_error *err)
{
    return give_command(session, "-File", script, args, command, err);
}

int sbx_powershell_watched_command(struct sbx_session *session, const char *script,
                                   const char *args, json_t **command, struct sbx_error *err)
{
    if (session->backend->is_real_windows)
        return sbx_powershell_command(session, script, args, command, err);
    SBX_AUTO_FREE char *code = sbx_watched_script(script, args);
    return code ? give_command(session, "-Command", code, NULL, command, err)
                : sbx_fail_memory(err);
}
