#include "policy/noise.h"

#include <string.h>

#include "base/text.h"

#define RULES(...) ((const struct sbx_noise_rule *const[]){__VA_ARGS__, NULL})

#define MICROSOFT(rest) ("HK*\\Software\\Microsoft\\" rest)
#define CURRENT_VERSION(rest) ("HK*\\Software\\Microsoft\\Windows\\CurrentVersion\\" rest)
#define NT_VERSION(rest) ("HK*\\Software\\Microsoft\\Windows NT\\CurrentVersion\\" rest)
#define CONTROL_SET(rest) ("HKLM\\System\\CurrentControlSet\\" rest)
#define WINDOWS(rest) ("C:\\Windows\\" rest)
#define SYSTEM32(rest) ("C:\\Windows\\System32\\" rest)
#define SHARED(rest) ("C:\\ProgramData\\" rest)
#define LOCAL(rest) ("C:\\Users\\*\\AppData\\Local\\" rest)
#define ROAMING(rest) ("C:\\Users\\*\\AppData\\Roaming\\" rest)
#define TEMP(rest) ("C:\\Users\\*\\Temp\\" rest), LOCAL("Temp\\" rest), WINDOWS("Temp\\" rest)
#define START_MENU(rest)                             \
    SHARED("Microsoft\\Windows\\Start Menu\\" rest), \
        ROAMING("Microsoft\\Windows\\Start Menu\\" rest)

/* On both systems */

static const struct sbx_noise_rule own_files = {"sbx's own files",
                                                SBX_LIST("C:\\sbx-test", "C:\\sbx-setup")};

static const struct sbx_noise_rule installer_records = {
    "Windows Installer's records",
    SBX_LIST(WINDOWS("Installer"), "C:\\Config.Msi", ROAMING("Microsoft\\Installer"),
             CURRENT_VERSION("Installer"), "HKLM\\Software\\Classes\\Installer",
             MICROSOFT("Installer"), MICROSOFT("RestartManager"))};

static const struct sbx_noise_rule installer_scratch = {
    "installers' temporary files",
    SBX_LIST(TEMP("~nsu*"), TEMP("ns*.tmp"), TEMP("is-*.tmp"), TEMP("_iu*.tmp"), TEMP("iu-*.tmp"),
             TEMP("msi*.tmp"), TEMP("MSI*.log"),
             CONTROL_SET("Control\\Session Manager\\PendingFileRenameOperations"))};

static const struct sbx_noise_rule powershell_caches = {
    "PowerShell's caches",
    SBX_LIST(LOCAL("Microsoft\\PowerShell"), LOCAL("Microsoft\\Windows\\PowerShell"),
             LOCAL("Microsoft\\CLR_v*"), TEMP("__PSScriptPolicyTest_*"))};

static const struct sbx_noise_rule display = {
    "the display's state",
    SBX_LIST(CONTROL_SET("Control\\Video"),
             CONTROL_SET("Control\\Class\\{4D36E968-E325-11CE-BFC1-08002BE10318}"))};

static const struct sbx_noise_rule made_on_demand = {
    "system folders and keys that are made on first use",
    SBX_LIST(CURRENT_VERSION("Run"), CURRENT_VERSION("RunOnce"), CURRENT_VERSION("Uninstall"),
             CURRENT_VERSION("App Paths"), CURRENT_VERSION("SharedDLLs"), "HKCU\\Software\\Classes",
             "HKCU\\Environment", START_MENU("Programs"), START_MENU("Programs\\Startup"),
             WINDOWS("Tasks"), SYSTEM32("Tasks"), LOCAL("Programs"), LOCAL("Programs\\Common"),
             LOCAL("Temp"), SHARED("Package Cache"), LOCAL("Package Cache")),
    .alone = true};

/* Wine's, as measured */

static const struct sbx_noise_rule wine_state = {"Wine's own state",
                                                 SBX_LIST(CONTROL_SET("Control\\ServiceCurrent"),
                                                          CONTROL_SET("Services\\Schedule\\Start"),
                                                          "HK*\\Software\\Wine\\Fonts")};

#define INTERFACE(id) ("HKLM\\Software\\Classes*\\Interface\\{" id "}")

static const struct sbx_noise_rule first_use = {
    "what wscript and a console window register when they first run",
    SBX_LIST("HKCU\\Console",
             "HKLM\\Software\\Classes\\Typelib\\{60254CA0-953B-11CF-8C96-00AA00B8708C}",
             INTERFACE("2CC5A9D1-B1E5-11D3-A286-00104BD35090"),
             INTERFACE("53BAD8C1-E718-11CF-893D-00A0C9054228"),
             INTERFACE("91AFBD1B-5FEB-43F5-B028-E2CA960617EC"))};

const struct sbx_noise_table sbx_wine_noise = {
    RULES(&own_files, &installer_records, &installer_scratch, &powershell_caches, &display,
          &wine_state, &first_use, &made_on_demand),
    SBX_LIST("C:\\sbx"),
    .saves_registry_as_text = true,
};

/* Windows', from what is documented of it */

static const struct sbx_noise_rule logs = {
    "logs and traces",
    SBX_LIST(WINDOWS("Logs"), WINDOWS("debug"), WINDOWS("Panther"), WINDOWS("*.log"),
             WINDOWS("*.etl"), SYSTEM32("LogFiles"), SYSTEM32("winevt\\Logs"), SYSTEM32("WDI"),
             SYSTEM32("SleepStudy"), SYSTEM32("sru"), WINDOWS("INF\\*.log"), SHARED("USOShared"),
             CURRENT_VERSION("WINEVT"), CONTROL_SET("Control\\WMI"))};

static const struct sbx_noise_rule hives = {
    "the registry's own files",
    SBX_LIST(SYSTEM32("config"), "C:\\Users\\*\\ntuser.dat*",
             LOCAL("Microsoft\\Windows\\UsrClass.dat*"), CONTROL_SET("Control\\hivelist"))};

static const struct sbx_noise_rule usage_records = {
    "records of what has run",
    SBX_LIST(WINDOWS("Prefetch"), WINDOWS("AppCompat"), CONTROL_SET("Services\\bam\\State"),
             CONTROL_SET("Services\\dam\\State"),
             CONTROL_SET("Control\\Session Manager\\AppCompatCache"),
             NT_VERSION("AppCompatFlags\\Compatibility Assistant"), NT_VERSION("Notifications"),
             NT_VERSION("VolatileNotifications"), NT_VERSION("HostActivityManager"),
             "HK*\\Software\\Classes\\Local Settings")};

static const struct sbx_noise_rule updates = {
    "update and antivirus state",
    SBX_LIST(WINDOWS("SoftwareDistribution"), WINDOWS("CbsTemp"), SYSTEM32("catroot2"),
             SHARED("USOPrivate"), SHARED("Microsoft\\Windows Defender*"),
             SHARED("Microsoft\\Windows Security Health"), SHARED("Microsoft\\EdgeUpdate"),
             SHARED("Microsoft\\Network\\Downloader"), CURRENT_VERSION("WindowsUpdate"),
             CURRENT_VERSION("Component Based Servicing"), CURRENT_VERSION("DeliveryOptimization"),
             CURRENT_VERSION("BITS"), MICROSOFT("WindowsUpdate"), MICROSOFT("EdgeUpdate"),
             MICROSOFT("Windows Defender\\Signature Updates"), MICROSOFT("Windows Defender\\Scan"),
             MICROSOFT("Windows Security Health"), MICROSOFT("Security Center"),
             MICROSOFT("SystemCertificates\\AuthRoot"))};

static const struct sbx_noise_rule telemetry = {
    "telemetry and error reports",
    SBX_LIST(SHARED("Microsoft\\Diagnosis"), SHARED("Microsoft\\Windows\\WER"),
             SHARED("Microsoft\\Windows\\OneSettings"), LOCAL("ConnectedDevicesPlatform"),
             CURRENT_VERSION("Diagnostics"), CURRENT_VERSION("Wosc"),
             CURRENT_VERSION("Reliability"), MICROSOFT("SQMClient"), MICROSOFT("WindowsSelfHost"),
             MICROSOFT("RADAR"), MICROSOFT("Tracing"), MICROSOFT("IdentityCRL"))};

static const struct sbx_noise_rule shell = {
    "the shell's bookkeeping",
    SBX_LIST(LOCAL("Microsoft\\Windows\\Explorer"), LOCAL("Microsoft\\Windows\\Notifications"),
             LOCAL("Microsoft\\Windows\\ActionCenterCache"), LOCAL("Microsoft\\Windows\\History"),
             LOCAL("Packages\\Microsoft*"), LOCAL("IconCache.db"),
             ROAMING("Microsoft\\Windows\\Recent"), ROAMING("Microsoft\\Windows\\Themes"),
             SHARED("Microsoft\\Windows\\AppRepository"), SHARED("Microsoft\\Search"),
             CURRENT_VERSION("Explorer\\UserAssist"), CURRENT_VERSION("Explorer\\FeatureUsage"),
             CURRENT_VERSION("Explorer\\SessionInfo"), CURRENT_VERSION("Explorer\\RecentDocs"),
             CURRENT_VERSION("Explorer\\Discardable"), CURRENT_VERSION("Explorer\\StartPage"),
             CURRENT_VERSION("Explorer\\Taskband"), CURRENT_VERSION("Explorer\\BitBucket"),
             CURRENT_VERSION("Explorer\\MountPoints2"),
             CURRENT_VERSION("Explorer\\GlobalAssocChangedCounter"), CURRENT_VERSION("CloudStore"),
             CURRENT_VERSION("ContentDeliveryManager"), CURRENT_VERSION("Search"),
             CURRENT_VERSION("Start"), CURRENT_VERSION("UFH"), CURRENT_VERSION("IrisService"),
             CURRENT_VERSION("Notifications"), CURRENT_VERSION("PushNotifications"),
             CURRENT_VERSION("AppModel"), CURRENT_VERSION("Internet Settings\\5.0\\Cache"),
             MICROSOFT("Windows\\Shell\\Bag*"), MICROSOFT("Windows Search"), MICROSOFT("Input"),
             MICROSOFT("CTF\\MSUTB"), "HKCU\\Control Panel\\NotifyIconSettings",
             "HKCU\\Volatile Environment")};

static const struct sbx_noise_rule caches = {
    "the system's caches and temporary files",
    SBX_LIST(WINDOWS("Temp"), WINDOWS("SystemTemp"), WINDOWS("ServiceProfiles"),
             WINDOWS("ServiceState"), WINDOWS("rescache"), WINDOWS("assembly\\NativeImages_*"),
             WINDOWS("bootstat.dat"), WINDOWS("INF\\WmiApRpl"), SYSTEM32("wbem\\Repository"),
             SYSTEM32("wbem\\Performance"), SYSTEM32("perf*.dat"), SYSTEM32("PerfStringBackup.*"),
             SYSTEM32("FNTCACHE.DAT"), SYSTEM32("spp\\store"), SYSTEM32("Microsoft\\Protect"),
             SHARED("Microsoft\\Windows\\Caches"), LOCAL("Microsoft\\Windows\\Caches"),
             LOCAL("Microsoft\\Windows\\WebCache*"), LOCAL("Microsoft\\TokenBroker"),
             LOCAL("D3DSCache"), ROAMING("Microsoft\\Protect"),
             "C:\\Users\\*\\AppData\\LocalLow\\Microsoft\\CryptnetUrlCache")};

static const struct sbx_noise_rule machine_state = {
    "the state of devices, the network and system tasks",
    SBX_LIST(CONTROL_SET("Enum"), CONTROL_SET("Control\\Device*"), CONTROL_SET("Control\\Power"),
             CONTROL_SET("Control\\Nsi"), CONTROL_SET("Control\\Network"),
             CONTROL_SET("Control\\GraphicsDrivers"), CONTROL_SET("Control\\ServiceCurrent"),
             CONTROL_SET("Control\\Notifications"),
             CONTROL_SET("Services\\Tcpip*\\Parameters\\Interfaces"),
             CONTROL_SET("Services\\W32Time\\Config"),
             CONTROL_SET("Services\\W32Time\\SecureTimeLimits"),
             CONTROL_SET("Services\\SharedAccess\\Epoch*"), CONTROL_SET("Services\\VSS\\Diag"),
             CONTROL_SET("Services\\BITS\\Start"), CONTROL_SET("Services\\TrustedInstaller\\Start"),
             CONTROL_SET("Services\\WmiApRpl"), "HKLM\\System\\RNG", "HKLM\\System\\WPA",
             NT_VERSION("NetworkList"), NT_VERSION("Perflib"),
             NT_VERSION("SoftwareProtectionPlatform"), NT_VERSION("Schedule\\TaskCache\\Tasks"),
             NT_VERSION("Schedule\\TaskCache\\Plain"), NT_VERSION("Schedule\\TaskCache\\Logon"),
             NT_VERSION("Schedule\\TaskCache\\Boot"), CURRENT_VERSION("Group Policy\\State"),
             CURRENT_VERSION("VFUProvider"), MICROSOFT("Wbem"),
             SYSTEM32("Tasks\\Microsoft\\Windows\\SoftwareProtectionPlatform"),
             SYSTEM32("Tasks\\Microsoft\\Windows\\UpdateOrchestrator"),
             SYSTEM32("Tasks\\Microsoft\\Windows\\WindowsUpdate"),
             SYSTEM32("Tasks\\Microsoft\\Windows\\Flighting"))};

const struct sbx_noise_table sbx_windows_noise = {
    RULES(&own_files, &installer_records, &installer_scratch, &powershell_caches, &display, &logs,
          &hives, &usage_records, &updates, &telemetry, &shell, &caches, &machine_state,
          &made_on_demand),
    /* The component store is most of the drive's entries. The ControlSet is CurrentControlSet. */
    SBX_LIST("C:\\sbx", WINDOWS("WinSxS"), WINDOWS("servicing"), "C:\\System Volume Information",
             "C:\\pagefile.sys", "C:\\swapfile.sys", "HKLM\\System\\ControlSet###",
             "HKLM\\Components", "HKLM\\Drivers", "HKLM\\Hardware", "HKLM\\SAM", "HKLM\\Security",
             "HKLM\\BCD########"),
};

const struct sbx_noise_table *sbx_noise_of(bool is_real_windows)
{
    return is_real_windows ? &sbx_windows_noise : &sbx_wine_noise;
}

static bool fits(const char *path, const char *pattern)
{
    for (; *pattern && *pattern != '*'; path++, pattern++)
        if (*pattern == '#' ? *path < '0' || *path > '9'
                            : *path != *pattern && sbx_lower(*path) != sbx_lower(*pattern))
            return false;
    for (; *pattern; path++) {
        if (fits(path, pattern + 1))
            return true;
        if (!*path || *path == '\\')
            return false;
    }
    return !*path;
}

/* Without the parts that only pick a view, or a user within HKU. */
static void add_plain_path(struct sbx_buf *out, const char *path)
{
    bool is_registry = sbx_starts_with(path, "HK");
    while (*path) {
        size_t length = 1 + strcspn(path + 1, "\\");
        size_t start = out->size;
        sbx_buf_add(out, path, length);
        if (is_registry && !out->failed &&
            (sbx_equal_any_case(out->data + start, "\\Wow6432Node") ||
             sbx_equal(out->data, "HKU\\.Default")))
            sbx_buf_truncate(out, start);
        path += length;
    }
}

const char *sbx_noise_rule_for(const struct sbx_noise_table *table, const char *path, bool alone)
{
    SBX_AUTO_BUF struct sbx_buf plain = {0};
    add_plain_path(&plain, path);
    path = sbx_buf_text(&plain);
    for (const struct sbx_noise_rule *const *rule = table->rules; *rule; rule++)
        for (const char *const *pattern = (*rule)->paths; (*rule)->alone == alone && *pattern;
             pattern++)
            if (fits(path, *pattern))
                return (*rule)->name;
    return NULL;
}
