#include "flow/setup.h"

#include "base/fs.h"
#include "base/text.h"
#include "base/winpath.h"
#include "flow/powershell.h"

static const struct {
    const char *extension;
    enum sbx_setup_form form;
    const char *name;
} forms[] = {
    {".exe", SBX_SETUP_PROGRAM, "program"},
    {".msi", SBX_SETUP_PACKAGE, "MSI"},
    {".cmd", SBX_SETUP_BATCH, "batch file"},
    {".bat", SBX_SETUP_BATCH, "batch file"},
    {".ps1", SBX_SETUP_POWERSHELL, "PowerShell script"},
};

void sbx_setup_free(struct sbx_setup *setup)
{
    sbx_app_free(&setup->app);
}

int sbx_setup_inspect(const char *path, struct sbx_setup *setup, struct sbx_error *err)
{
    SBX_AUTO(sbx_file_unmap) struct sbx_mapping file = {0};
    if (sbx_file_map(path, &file, err) < 0)
        return -1;
    size_t i = 0;
    while (i < SBX_COUNT(forms) && !sbx_ends_with_any_case(path, forms[i].extension))
        i++;
    if (i == SBX_COUNT(forms))
        return sbx_fail(err, SBX_INVALID_REQUEST,
                        "an installer is an .exe, .msi, .cmd or .ps1 file, not %s", path);
    setup->form = forms[i].form;
    if (setup->form == SBX_SETUP_PACKAGE && sbx_check_msi(path, file.data, file.size, err) < 0)
        return -1;
    if (setup->form != SBX_SETUP_PROGRAM)
        return sbx_payload_scan(path, &setup->app.payload, err);
    setup->kind = sbx_installer_kind_of(file.data, file.size);
    return sbx_app_inspect(path, NULL, &setup->app, err) < 0
               ? -1
               : sbx_app_check_processor(&setup->app, err);
}

const char *sbx_setup_kind_name(const struct sbx_setup *setup)
{
    size_t i = 0;
    while (forms[i].form != setup->form)
        i++;
    return setup->kind ? setup->kind->name : forms[i].name;
}

int sbx_setup_push(struct sbx_session *session, struct sbx_setup *setup, const char *folder,
                   struct sbx_error *err)
{
    free(setup->app.guest_path);
    if (!(setup->app.guest_path = sbx_winpath_join(folder, setup->app.payload.name)))
        return sbx_fail_memory(err);
    return sbx_push(session, &setup->app.payload, folder, NULL, err);
}

json_t *sbx_msiexec_command(const char *verb, const char *product, const char *args,
                            const char *log)
{
    SBX_AUTO_BUF struct sbx_buf tail = {0};
    sbx_buf_add_text(&tail, verb);
    sbx_buf_add_argument(&tail, product);
    sbx_buf_add_text(&tail, log ? " /qn /norestart /l*v" : " /qn /norestart");
    if (log)
        sbx_buf_add_argument(&tail, log);
    if (args && *args)
        sbx_buf_add_item(&tail, " ", args);
    return json_pack("{s:s, s:s}", "program", "msiexec", "args", tail.failed ? NULL : tail.data);
}

int sbx_setup_command(struct sbx_session *session, const struct sbx_setup *setup, const char *args,
                      const char *log, json_t **command, struct sbx_error *err)
{
    const char *path = setup->app.guest_path;
    if (setup->form == SBX_SETUP_POWERSHELL)
        return sbx_powershell_watched_command(session, path, args, command, err);
    if (setup->form == SBX_SETUP_PACKAGE)
        return sbx_json_give(sbx_msiexec_command("/i", path, args, log), command, err);
    return sbx_json_give(json_pack("{s:s, s:s*}", "program", path, "args",
                                   args || !setup->kind ? args : setup->kind->silent),
                         command, err);
}
