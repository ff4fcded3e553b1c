#include "backend/wine/powershell.h"

#include <string.h>

#include "backend/jail/jail.h"
#include "backend/wine/prefix.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/program.h"
#include "base/text.h"
#include "wire/powershell.h"

enum {
    ADD_TIMEOUT_MS = 30 * 60 * 1000,
    SWAP_TIMEOUT_MS = 30000,
    LONGEST_LOG = 1 << 20,
    /* The script's exit statuses */
    BAD_SOURCE = 2,
    TOOL_MISSING = 3,
};

#define DRIVE_C SBX_WINE_PREFIX "/drive_c/"
#define ALIAS SBX_JAIL_READ_ONLY "/" SBX_POWERSHELL_ALIAS
#define STUB(system) DRIVE_C "windows/" system "/WindowsPowerShell/v1.0/powershell.exe"

extern const char sbx_wine_powershell_script[]; /* powershell.sh */

/* clang-format off */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
const char *const sbx_wine_powershell_mounts[] = {
    "--ro-bind", SBX_JAIL_ADDITION, DRIVE_C SBX_PWSH_FOLDER,
    "--ro-bind", ALIAS, STUB("system32"),
    "--ro-bind", ALIAS, STUB("syswow64"),
    NULL,
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */
/* clang-format on */

const char *const sbx_wine_powershell_stubs[] = {STUB("system32"), STUB("syswow64"), NULL};

/* Like Windows PowerShell, it is not to call home or to colour its output. */
json_t *sbx_wine_powershell_variables(void)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:s}", "WINEDLLOVERRIDES", "powershell.exe=n",
                     "WINEPATH", "C:\\" SBX_PWSH_FOLDER, "POWERSHELL_TELEMETRY_OPTOUT", "1",
                     "POWERSHELL_UPDATECHECK", "Off", "__SuppressAnsiEscapeSequences", "1");
}

static char *path_in(const char *cache, const char *suffix)
{
    return sbx_format("%s/runtimes/powershell%s", cache, suffix);
}

bool sbx_wine_has_powershell(const char *cache)
{
    SBX_AUTO_FREE char *folder = path_in(cache, "");
    return sbx_exists(folder);
}

int sbx_wine_powershell_acquire(const char *cache, struct sbx_wine_powershell *out,
                                struct sbx_error *err)
{
    if (!sbx_wine_has_powershell(cache))
        return 0;
    SBX_AUTO_FREE char *lock = path_in(cache, ".use");
    if (sbx_file_lock(lock, SBX_LOCK_SHARED, sbx_deadline_in(SWAP_TIMEOUT_MS), &out->in_use, err) <
        0)
        return -1;
    return (out->folder = path_in(cache, "")) ? 0 : sbx_fail_memory(err);
}

void sbx_wine_powershell_release(struct sbx_wine_powershell *powershell)
{
    sbx_file_unlock(&powershell->in_use);
    free(SBX_TAKE(powershell->folder));
}

static const char *last_line(struct sbx_buf *log)
{
    while (log->size && log->data[log->size - 1] == '\n')
        sbx_buf_truncate(log, log->size - 1);
    const char *line_end = strrchr(sbx_buf_text(log), '\n');
    return line_end ? line_end + 1 : sbx_buf_text(log);
}

/* Gives its version. */
static int prepare(const char *work, const char *source, struct sbx_cancel *cancel,
                   json_t **version, struct sbx_error *err)
{
    const char *argv[] = {"/bin/sh", "-c", sbx_wine_powershell_script, "add", work, source, NULL};
    SBX_AUTO_FREE char *log_path = sbx_path_join(work, "log");
    SBX_AUTO_BUF struct sbx_buf log = {0};
    int status = 0;
    if (sbx_remove_tree(work, err) < 0 || sbx_make_folder(work, err) < 0 ||
        sbx_run_program(argv, sbx_deadline_in(ADD_TIMEOUT_MS), cancel, &status, err) < 0 ||
        sbx_read_file(log_path, LONGEST_LOG, &log, err) < 0)
        return -1;
    if (status == 0)
        return sbx_json_give(sbx_json_from_text(last_line(&log)), version, err);
    sbx_fail(err,
             status == BAD_SOURCE     ? SBX_INVALID_REQUEST
             : status == TOOL_MISSING ? SBX_UNSUPPORTED
                                      : SBX_INTERNAL,
             "cannot add PowerShell: %s", last_line(&log));
    return sbx_hint(err, "give it PowerShell-7.x.y-win-x64.zip from PowerShell's releases, or that "
                         "file unpacked");
}

static int swap_in(const char *cache, const char *work, struct sbx_error *err)
{
    SBX_AUTO_FREE char *lock = path_in(cache, ".use");
    SBX_AUTO_FREE char *folder = path_in(cache, "");
    SBX_AUTO_FREE char *ready = sbx_path_join(work, "ready");
    SBX_AUTO_FREE char *old = sbx_path_join(work, "old");
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *unused = NULL;
    if (sbx_file_try_lock(lock, SBX_LOCK_EXCLUSIVE, &unused, err) < 0) {
        if (err->code != SBX_CONFLICT)
            return -1;
        sbx_fail(err, SBX_CONFLICT, "a running sandbox has the PowerShell that this would replace");
        return sbx_hint(err, "run `sbx stop --all` and `sbx pool --size 0` first");
    }
    return sbx_exists(folder) && sbx_rename(folder, old, err) < 0 ? -1
                                                                  : sbx_rename(ready, folder, err);
}

int sbx_wine_add_powershell(const char *cache, const char *source, struct sbx_cancel *cancel,
                            json_t **result, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = path_in(cache, "");
    SBX_AUTO_FREE char *parent = sbx_path_parent(folder);
    SBX_AUTO_FREE char *work = path_in(cache, ".draft");
    SBX_AUTO_FREE char *lock = path_in(cache, ".build");
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *adding = NULL;
    SBX_AUTO_JSON json_t *version = NULL;
    if (sbx_make_folders(parent, err) < 0 ||
        sbx_file_try_lock(lock, SBX_LOCK_EXCLUSIVE, &adding, err) < 0)
        return err->code == SBX_CONFLICT ? sbx_hint(err, "another sbx is adding PowerShell") : -1;
    bool added = prepare(work, source ? source : "", cancel, &version, err) == 0 &&
                 swap_in(cache, work, err) == 0;
    sbx_remove_tree(work, NULL);
    return added ? sbx_json_give(json_pack("{s:O, s:s}", "version", version, "path", folder),
                                 result, err)
                 : -1;
}
