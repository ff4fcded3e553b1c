/* The host's own tools in an AppContainer and a job: the backend's table, and its checks. */
#include "backend/appcontainer/win32/appcontainer.h"

#include <string.h>

#include "backend/appcontainer/container.h"
#include "backend/appcontainer/win32/calls.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "base/winpath.h"

static const struct sbx_container_calls windows_calls = {
    .is_open_to_all = sbx_windows_is_open_to_all,
    .has_grant = sbx_windows_has_grant,
    .grant = sbx_windows_grant,
    .revoke = sbx_windows_revoke,
    .create_profile = sbx_windows_create_profile,
    .delete_profile = sbx_windows_delete_profile,
    .create_suspended = sbx_windows_create_suspended,
    .inspect = sbx_windows_inspect,
    .resume = sbx_windows_resume,
    .count_processes = sbx_windows_count_processes,
    .end = sbx_windows_end,
};

static char *in_known_folder(enum sbx_known_folder which, const char *name)
{
    SBX_AUTO_FREE char *folder = sbx_known_folder(which);
    return sbx_path_join(folder, name);
}

static char *journal_folder(void)
{
    return in_known_folder(SBX_FOLDER_STATE, "appcontainer");
}

static void *find_in_ntdll(const char *name)
{
    return (void *)GetProcAddress(GetModuleHandleW(L"ntdll"), name);
}

static char *describe_system(void)
{
    const char *(*wine_version)(void) = find_in_ntdll("wine_get_version");
    LONG(WINAPI * get_version)(OSVERSIONINFOW *) = find_in_ntdll("RtlGetVersion");
    OSVERSIONINFOW version = {sizeof version};
    if (wine_version)
        return sbx_format("Wine %s", wine_version());
    if (get_version)
        get_version(&version);
    return sbx_format("Windows %lu.%lu.%lu", version.dwMajorVersion, version.dwMinorVersion,
                      version.dwBuildNumber);
}

static const char *appcontainer_why_absent(void)
{
    return find_in_ntdll("wine_get_version") && sbx_windows_check_profiles(NULL) < 0
               ? "this is Wine, which has no AppContainers"
               : NULL;
}

static int find_guest(char **guest, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = in_known_folder(SBX_FOLDER_GUEST, "sbx-guest.exe");
    return sbx_path_resolve(path, guest, err) < 0
               ? sbx_hint(err, "keep the guest folder beside sbx.exe")
               : 0;
}

/* The refused roots are known by these. */
static int check_variables(struct sbx_error *err)
{
    static const char *const needed[] = {"LOCALAPPDATA", "USERPROFILE", "SystemRoot"};
    for (size_t i = 0; i < SBX_COUNT(needed); i++) {
        SBX_AUTO_FREE char *path = sbx_path_in_variable(needed[i]);
        if (!path) {
            sbx_fail(err, SBX_INVALID_REQUEST, "%s names no folder", needed[i]);
            return sbx_hint(err, "let whatever starts sbx pass that variable on");
        }
    }
    return 0;
}

static int check_system(struct sbx_error *err)
{
    SBX_AUTO_FREE char *guest = NULL;
    return sbx_windows_check_profiles(err) < 0 || check_variables(err) < 0
               ? -1
               : find_guest(&guest, err);
}

static int appcontainer_probe(struct sbx_spec *spec, struct sbx_error *err)
{
    return sbx_container_admit(spec->policy, err) < 0 || check_system(err) < 0
               ? -1
               : sbx_windows_check_firewall(err);
}

static int appcontainer_start(const struct sbx_boot *boot, struct sbx_machine **machine,
                              struct sbx_stream **channel, struct sbx_error *err)
{
    SBX_AUTO_FREE char *journal = journal_folder();
    SBX_AUTO_FREE char *system = describe_system();
    SBX_AUTO_FREE char *guest = NULL;
    if (find_guest(&guest, err) < 0)
        return -1;
    struct sbx_container_host host = {&windows_calls, journal, guest, system ? system : "",
                                      GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)};
    return sbx_container_start(&host, boot, machine, channel, err);
}

static void appcontainer_destroy(const char *folder, struct sbx_machine *machine)
{
    (void)folder;
    SBX_AUTO_FREE char *journal = journal_folder();
    sbx_container_destroy(&(struct sbx_container_host){&windows_calls, journal}, machine);
}

static int appcontainer_revoke_grants(const struct sbx_cancel *cancel, json_t *result,
                                      struct sbx_error *err)
{
    SBX_AUTO_FREE char *journal = journal_folder();
    return sbx_container_revoke_grants(&(struct sbx_container_host){&windows_calls, journal},
                                       cancel, result, err);
}

/* Takes `folder`. */
static void add_if_closed(char *folder, struct sbx_buf *names, struct sbx_buf *commands)
{
    SBX_AUTO_FREE char *path = folder;
    SBX_AUTO_FREE char *command =
        path ? sbx_format("icacls %s /grant \"*S-1-15-2-1:(RA,REA,RC,S)\"", path) : NULL;
    if (!command || sbx_windows_is_passable(path) || strstr(sbx_buf_text(commands), command))
        return;
    sbx_buf_add_item(names, ", ", path);
    sbx_buf_add_item(commands, " and ", command);
}

static void check_roots(json_t *checks)
{
    SBX_AUTO_FREE char *profile = sbx_path_in_variable("USERPROFILE");
    SBX_AUTO_FREE char *current = sbx_current_folder();
    SBX_AUTO_BUF struct sbx_buf names = {0};
    SBX_AUTO_BUF struct sbx_buf commands = {0};
    if (profile) {
        add_if_closed(sbx_format("%.3s", profile), &names, &commands);
        add_if_closed(sbx_path_parent(profile), &names, &commands);
    }
    if (current && sbx_winpath_is_absolute(current))
        add_if_closed(sbx_format("%.3s", current), &names, &commands);
    SBX_AUTO_FREE char *detail =
        sbx_format("sandboxes cannot see that %s exist, which Node.js and PowerShell check",
                   sbx_buf_text(&names));
    SBX_AUTO_FREE char *remedy = sbx_format(
        "once, as an administrator (it shows none of their contents): %s", sbx_buf_text(&commands));
    if (names.size)
        sbx_add_check(checks, "roots", SBX_CHECK_WARNING, detail, remedy);
    else
        sbx_add_check(checks, "roots", SBX_CHECK_OK, "sandboxes can pass through them", NULL);
}

static void check_null_device(json_t *checks)
{
    if (sbx_windows_null_is_open())
        sbx_add_check(checks, "NUL", SBX_CHECK_OK, "sandboxes can open it", NULL);
    else
        sbx_add_check(checks, "NUL", SBX_CHECK_WARNING,
                      "sandboxes cannot open it, which stops git and `>nul`",
                      "after each boot, as an administrator: `wxc-host-prep prepare-null-device`, "
                      "from Microsoft's MXC");
}

static void appcontainer_diagnose(const char *cache, json_t *checks)
{
    (void)cache;
    SBX_AUTO_FREE char *system = describe_system();
    struct sbx_error err;
    if (check_system(&err) < 0) {
        sbx_add_check(checks, "system", SBX_CHECK_FAILED, err.message, err.hint);
        return;
    }
    sbx_add_check(checks, "system", SBX_CHECK_OK, system, NULL);
    if (sbx_windows_check_firewall(&err) < 0)
        sbx_add_check(checks, "firewall", SBX_CHECK_FAILED, err.message, err.hint);
    else
        sbx_add_check(checks, "firewall", SBX_CHECK_OK, "its service is running", NULL);
    check_roots(checks);
    check_null_device(checks);
}

const struct sbx_backend sbx_backend_appcontainer = {
    .name = "appcontainer",
    .summary = "The host's tools on a project, with undo, in an AppContainer and a job object",
    .isolation = "container",
    .networks = 1U << SBX_NETWORK_OFF | 1U << SBX_NETWORK_ON,
    .limits_memory = true,
    .many_at_once = true,
    .takes_policy = true,
    .is_real_windows = true,
    .has_dotnet_framework = true,
    .probe = appcontainer_probe,
    .start = appcontainer_start,
    .destroy = appcontainer_destroy,
    .before_command = sbx_container_before_command,
    .after_command = sbx_container_after_command,
    .add_last_words = sbx_container_add_last_words,
    .explain_failure = sbx_container_explain_failure,
    .why_absent = appcontainer_why_absent,
    .revoke_grants = appcontainer_revoke_grants,
    .diagnose = appcontainer_diagnose,
};
