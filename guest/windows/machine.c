#include "windows/machine.h"

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/program.h"
#include "base/text.h"
#include "base/win32/win32.h"
#include "windows/network_state.h"

enum {
    TOOL_TIMEOUT_MS = 60000,
    ADDRESS_PATIENCE_MS = 30000,
    ADDRESS_RETRY_MS = 200,
    MOST_WORDS = 10,
};

static const char policy_key[] = "SYSTEM\\CurrentControlSet\\Control\\CI\\Policy";
static const char policy_value[] = "VerifiedAndReputablePolicyState";
static const char block_all[] = "name=" FIREWALL_RULE;

/* The mailbox needs no port, so nothing is left open. A rule that blocks outranks any that an
 * installer adds to allow itself. */
static const struct {
    const char *network;
    const char *words[MOST_WORDS];
} netsh_commands[] = {
    {"firewall", {"advfirewall", "set", "allprofiles", "state", "on"}},
    {"firewall",
     {"advfirewall", "set", "allprofiles", "firewallpolicy", "blockinboundalways,blockoutbound"}},
    {"firewall", {"advfirewall", "firewall", "add", "rule", block_all, "dir=out", "action=block"}},
    {"on",
     {"advfirewall", "firewall", "add", "rule", "name=sbx-link-local", "dir=out", "action=block",
      "remoteip=169.254.0.0/16"}},
};

static bool policy_is_stale;

static char *system_tool(const char *name)
{
    wchar_t wide[MAX_PATH] = L"";
    GetSystemDirectoryW(wide, SBX_COUNT(wide));
    SBX_AUTO_FREE char *folder = sbx_narrow(wide);
    return sbx_path_join(folder, name);
}

static bool run_tool(const char *name, const char *const *words)
{
    SBX_AUTO_FREE char *path = system_tool(name);
    const char *argv[MOST_WORDS + 2] = {path};
    for (size_t i = 0; i < MOST_WORDS && words[i]; i++)
        argv[i + 1] = words[i];
    int status = 1;
    return path &&
           sbx_run_program(argv, sbx_deadline_in(TOOL_TIMEOUT_MS), NULL, &status, NULL) == 0 &&
           status == 0;
}

/* It asks Defender, which is off here, about each installer, and waits two minutes for the answer.
 * Windows 10 has neither it nor the tool. */
static void switch_off_smart_app_control(void)
{
    DWORD off = 0;
    RegSetKeyValueA(HKEY_LOCAL_MACHINE, policy_key, policy_value, REG_DWORD, &off, sizeof off);
    SBX_AUTO_FREE char *tool = system_tool("CiTool.exe");
    policy_is_stale =
        sbx_exists(tool) && !run_tool("CiTool.exe", (const char *[]){"-r", "--json", NULL});
}

static bool has_smart_app_control(void)
{
    DWORD state = 0;
    RegGetValueA(HKEY_LOCAL_MACHINE, policy_key, policy_value, RRF_RT_REG_DWORD, NULL, &state,
                 &(DWORD){sizeof state});
    return state != 0 || policy_is_stale;
}

/* Behind a photograph, a screenshot is a hundred times the size. */
static void make_desktop_plain(void)
{
    SystemParametersInfoW(SPI_SETDESKWALLPAPER, 0, (wchar_t[]){L""},
                          SPIF_UPDATEINIFILE | SPIF_SENDCHANGE);
    SetSysColors(1, (const INT[]){COLOR_DESKTOP}, (const COLORREF[]){RGB(58, 110, 165)});
    SetThreadExecutionState(ES_CONTINUOUS | ES_DISPLAY_REQUIRED | ES_SYSTEM_REQUIRED);
}

static bool awaits_address(void)
{
    SBX_AUTO_JSON json_t *adapters = describe_adapters();
    bool waiting = false;
    size_t index = 0;
    const json_t *adapter = NULL;
    json_array_foreach(adapters, index, adapter) {
        if (!sbx_equal(sbx_json_string(adapter, "kind"), "network"))
            continue;
        if (sbx_json_string(adapter, "address"))
            return false;
        waiting = true;
    }
    return waiting;
}

void machine_set_up(const char *network)
{
    switch_off_smart_app_control();
    make_desktop_plain();
    /* Before the firewall, which would block the asking. */
    int64_t deadline = sbx_deadline_in(ADDRESS_PATIENCE_MS);
    while (!sbx_equal(network, "off") && awaits_address() && sbx_now() < deadline)
        sbx_sleep(ADDRESS_RETRY_MS);
    for (size_t i = 0; i < SBX_COUNT(netsh_commands); i++)
        if (sbx_equal(netsh_commands[i].network, network))
            run_tool("netsh.exe", netsh_commands[i].words);
}

/* Wine is never called Windows, whatever started it. */
static json_t *describe_system(void)
{
    enum {
        FIRST_BUILD_OF_11 = 22000
    };
    HMODULE ntdll = GetModuleHandleW(L"ntdll");
    LONG(WINAPI * get_version)(OSVERSIONINFOW *) = (void *)GetProcAddress(ntdll, "RtlGetVersion");
    OSVERSIONINFOW version = {.dwOSVersionInfoSize = sizeof version};
    if (sbx_version_of_wine())
        return sbx_json_format("Wine %s", sbx_version_of_wine());
    get_version(&version);
    return sbx_json_format("Windows %d (build %lu)",
                           version.dwBuildNumber >= FIRST_BUILD_OF_11 ? 11 : 10,
                           version.dwBuildNumber);
}

json_t *machine_describe(void)
{
    return json_pack("{s:o?, s:o?, s:o?, s:b}", "system", describe_system(), "adapters",
                     describe_adapters(), "firewall", describe_firewall(), "smart_app_control",
                     has_smart_app_control());
}

void machine_shut_down(void)
{
    run_tool("shutdown.exe", (const char *[]){"/s", "/t", "0", "/f", NULL});
}
