#include "flow/specimen.h"

#include "analysis/installer.h"
#include "analysis/pe.h"
#include "base/text.h"
#include "flow/powershell.h"

enum starter {
    ITSELF,
    HOST_PROGRAM,
    WINDOWS_INSTALLER,
    POWERSHELL,
};

static const struct sbx_specimen_type {
    const char *extension;
    enum starter starter;
    const char *host;
} types[] = {
    {".exe", ITSELF},
    {".cmd", ITSELF},
    {".bat", ITSELF},
    {".msi", WINDOWS_INSTALLER, "msiexec.exe"},
    {".ps1", POWERSHELL},
    {".js", HOST_PROGRAM, "wscript.exe"},
    {".jse", HOST_PROGRAM, "wscript.exe"},
    {".vbs", HOST_PROGRAM, "wscript.exe"},
    {".vbe", HOST_PROGRAM, "wscript.exe"},
    {".wsf", HOST_PROGRAM, "wscript.exe"},
    {".hta", HOST_PROGRAM, "mshta.exe"},
};

void sbx_specimen_free(struct sbx_specimen *specimen)
{
    sbx_payload_free(&specimen->payload);
}

static int find_type(struct sbx_specimen *specimen, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf known = {0};
    for (size_t i = 0; i < SBX_COUNT(types); i++) {
        specimen->type = &types[i];
        if (sbx_ends_with_any_case(specimen->payload.name, types[i].extension))
            return 0;
        sbx_buf_add_item(&known, ", ", types[i].extension);
    }
    sbx_fail(err, SBX_INVALID_REQUEST, "%s is not a type of file that can be detonated",
             specimen->payload.name);
    return sbx_hint(err, "give it the extension that it came with, one of %s",
                    sbx_buf_text(&known));
}

static int check_contents(const struct sbx_specimen *specimen, const struct sbx_mapping *file,
                          struct sbx_error *err)
{
    const char *name = specimen->payload.name;
    if (file->size == 0) {
        sbx_fail(err, SBX_INVALID_REQUEST, "%s is empty", name);
        return sbx_hint(err, "see whether a virus scanner has emptied it");
    }
    if (sbx_matches_one_of(name, (const char *[]){"*%*.cmd", "*%*.bat", NULL})) {
        sbx_fail(err, SBX_INVALID_REQUEST, "cmd.exe would misread the %% in the name %s", name);
        return sbx_hint(err, "rename the file");
    }
    if (specimen->type->starter == WINDOWS_INSTALLER)
        return sbx_check_msi(name, file->data, file->size, err);
    if (!sbx_equal(specimen->type->extension, ".exe"))
        return 0;
    SBX_AUTO_PE struct sbx_pe program = {0};
    return sbx_pe_parse(name, file->data, file->size, &program, err) < 0
               ? -1
               : sbx_pe_check_program(name, &program, err);
}

int sbx_specimen_inspect(const char *path, struct sbx_specimen *specimen, struct sbx_error *err)
{
    SBX_AUTO(sbx_file_unmap) struct sbx_mapping file = {0};
    /* The mapping first: it refuses a folder before anything walks it. */
    if (sbx_file_map(path, &file, err) < 0 || sbx_payload_scan(path, &specimen->payload, err) < 0 ||
        find_type(specimen, err) < 0 || check_contents(specimen, &file, err) < 0)
        return -1;
    specimen->sha256 = sbx_sha256(file.data, file.size);
    specimen->size = file.size;
    return 0;
}

enum sbx_failure_sign sbx_specimen_failure_sign(const struct sbx_specimen *specimen)
{
    return specimen->type->starter == WINDOWS_INSTALLER ? SBX_INSTALLER_STATUS
           : specimen->type->starter == POWERSHELL      ? SBX_ERROR_OUTPUT
                                                        : SBX_NO_SIGN;
}

int sbx_specimen_command(const struct sbx_specimen *specimen, struct sbx_session *session,
                         const char *guest_path, const char *args, json_t **command,
                         struct sbx_error *err)
{
    const struct sbx_specimen_type *type = specimen->type;
    if (type->starter == POWERSHELL)
        return sbx_powershell_watched_command(session, guest_path, args, command, err);
    json_t *argv = type->starter == ITSELF         ? json_pack("[s]", guest_path)
                   : type->starter == HOST_PROGRAM ? json_pack("[s, s]", type->host, guest_path)
                                                   : json_pack("[s, s, s, s, s]", type->host, "/i",
                                                               guest_path, "/qn", "/norestart");
    return sbx_json_give(json_pack("{s:o, s:s*}", "argv", argv, "args", args), command, err);
}
