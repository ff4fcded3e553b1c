/* What in a file's behaviour deserves a look. A finding is a fact, and no verdict: an honest
 * installer has many. */
#include <string.h>

#include "analysis/detonation.h"
#include "base/text.h"
#include "base/winpath.h"
#include "wire/activity.h"
#include "wire/powershell.h"

enum level {
    HIGH,
    MEDIUM,
    LOW,
    LEVELS
};

enum {
    MOST_OF_A_RULE = 25,
    LONGEST_SUBJECT = 500,
};

static const char *const level_names[LEVELS] = {"high", "medium", "low"};

static const char *const runnable[] = {
    "*.exe", "*.dll", "*.sys", "*.scr", "*.com",  "*.cpl", "*.ocx", "*.pif",
    "*.msi", "*.cmd", "*.bat", "*.ps1", "*.psm1", "*.js",  "*.jse", "*.vbs",
    "*.vbe", "*.wsf", "*.hta", "*.jar", "*.lnk",  NULL,
};

/* In each table, the first rule that fits counts. */

static const struct change_rule {
    enum level level;
    enum {
        WRITTEN,
        OR_REMOVED,
        DAMAGED /* modified or removed */
    } how;
    const char *name;
    const char *kind;
    const char *const *paths; /* NULL for any */
    const char *what;
} change_rules[] = {
    {HIGH, WRITTEN, "startup_folder", "autorun", SBX_LIST("C:\\*"), "a file in the Startup folder"},
    {HIGH, WRITTEN, "autorun", "autorun", NULL, "an autorun"},
    {HIGH, OR_REMOVED, "task", "task", NULL, "a scheduled task"},
    {HIGH, OR_REMOVED, "service", "service", NULL, "a service"},
    {HIGH, WRITTEN, "service", "registry", SBX_LIST("HKLM\\System\\*\\Services\\*\\ServiceDll"),
     "a service's DLL"},
    {HIGH, OR_REMOVED, "hosts_file", "file", SBX_LIST("C:\\windows\\system32\\drivers\\etc\\hosts"),
     "the hosts file"},
    {HIGH, WRITTEN, "security_setting", "registry",
     SBX_LIST("HK*\\Windows Defender\\Exclusions\\*\\*",
              "HK*\\Policies\\Microsoft\\Windows Defender\\*",
              "HK*\\CurrentVersion\\Policies\\System\\EnableLUA",
              "HK*\\CurrentVersion\\Policies\\System\\Disable*",
              "HK*\\SystemCertificates\\Root\\Certificates\\*\\Blob",
              "HK*\\FirewallPolicy\\*\\EnableFirewall"),
     "a security setting"},
    {HIGH, DAMAGED, "damaged_file", "file", SBX_LIST("C:\\windows\\*", "C:\\Program Files*\\*"),
     "a file of the system or of a program"},
    {MEDIUM, WRITTEN, "proxy_setting", "registry",
     SBX_LIST("HK*\\Internet Settings\\ProxyServer", "HK*\\Internet Settings\\AutoConfigURL"),
     "the proxy setting"},
    {MEDIUM, WRITTEN, "runnable_file", "file", runnable, "a runnable file"},
    {MEDIUM, DAMAGED, "damaged_file", "file", NULL, "a file that was there before"},
    {MEDIUM, DAMAGED, "damaged_file", "autorun", SBX_LIST("C:\\*"), "a file in the Startup folder"},
    {LOW, OR_REMOVED, "environment", "env", NULL, "an environment value"},
    {LOW, OR_REMOVED, "program", "program", NULL, "an installed program"},
};

static const struct tool_rule {
    enum level level;
    const char *name;
    const char *const *programs;      /* without .exe */
    const char *const *command_lines; /* NULL for any */
    const char *what;
} tool_rules[] = {
    {HIGH, "task", SBX_LIST("schtasks"), SBX_LIST("*/create*", "*-create*"),
     "a command to schedule a task"},
    {HIGH, "service", SBX_LIST("sc"), SBX_LIST("* create *", "* config *"),
     "a command to set up a service"},
    {HIGH, "recovery", SBX_LIST("vssadmin", "wbadmin", "wmic"),
     SBX_LIST("*delete*shadows*", "*delete*catalog*", "*shadowcopy*delete*"),
     "a command to delete backups"},
    {HIGH, "recovery", SBX_LIST("bcdedit"), SBX_LIST("*/set*"),
     "a command to change how Windows starts"},
    {HIGH, "log_clearing", SBX_LIST("wevtutil"), SBX_LIST("* cl *", "* clear-log *"),
     "a command to clear a log"},
    {HIGH, "account", SBX_LIST("net", "net1"), SBX_LIST("* user */add*", "* localgroup */add*"),
     "a command to add a user"},
    {HIGH, "encoded_command", SBX_LIST("powershell", "pwsh"),
     SBX_LIST("* -e *", "* -ec *", "* -en*", "*FromBase64String*"),
     "PowerShell with an encoded command"},
    {HIGH, "download",
     SBX_LIST("powershell", "pwsh", "certutil", "bitsadmin", "curl", "mshta", "regsvr32",
              "msiexec"),
     SBX_LIST("*http://*", "*https://*", "*ftp://*"), "a system tool with a web address"},
    {MEDIUM, "system_tool",
     SBX_LIST("powershell", "pwsh", "wscript", "cscript", "mshta", "rundll32", "regsvr32",
              "certutil", "bitsadmin", "curl", "wmic", "schtasks", "at", "sc", "reg", "regedit",
              "net", "netsh", "vssadmin", "wbadmin", "bcdedit", "wevtutil", "icacls", "takeown",
              "attrib", "taskkill", "forfiles", "cmstp", "installutil", "regasm", "regsvcs",
              "msbuild", "csc"),
     NULL, "an often-abused system tool"},
    {LOW, "system_tool", SBX_LIST("cmd", "msiexec"), NULL, "a system tool"},
    {LOW, "survey",
     SBX_LIST("whoami", "systeminfo", "ipconfig", "tasklist", "netstat", "nltest", "arp"), NULL,
     "a tool that describes the machine"},
};

static const char *const this_machine[] = {"127.*", "::1", NULL};

struct findings {
    json_t *of_level[LEVELS];
    json_t *counts[LEVELS]; /* by rule */
};

/* "ACTION WHAT: SUBJECT" */
static void add(struct findings *findings, enum level level, const char *rule, const char *action,
                const char *what, const char *subject)
{
    int64_t count = sbx_json_int(findings->counts[level], rule, 0) + 1;
    size_t length = strlen(subject);
    bool is_long = length > LONGEST_SUBJECT;
    sbx_json_set_int(findings->counts[level], rule, count);
    if (count > MOST_OF_A_RULE)
        return;
    json_t *text =
        sbx_json_format("%s %s: %.*s%s", action, what,
                        (int)(is_long ? sbx_utf8_whole(subject, LONGEST_SUBJECT) : length), subject,
                        is_long ? "…" : "");
    json_array_append_new(
        findings->of_level[level],
        json_pack("{s:s, s:s, s:o}", "level", level_names[level], "rule", rule, "text", text));
}

static void judge_change(struct findings *findings, const struct sbx_detonation *seen,
                         const json_t *change)
{
    const char *path = sbx_json_text(change, "path");
    const char *action = sbx_json_text(change, "change");
    const char *value = sbx_json_text(change, "value");
    bool is_removal = sbx_equal(action, "removed");
    if (sbx_equal(sbx_json_string(change, "type"), "folder"))
        return;
    if (is_removal && sbx_equal_any_case(path, seen->path)) {
        add(findings, MEDIUM, "self_removal", action, "itself", path);
        return;
    }
    for (size_t i = 0; i < SBX_COUNT(change_rules); i++) {
        const struct change_rule *rule = &change_rules[i];
        if (!sbx_equal(rule->kind, sbx_json_string(change, "kind")) ||
            (rule->paths && !sbx_matches_one_of(path, rule->paths)) ||
            (is_removal && rule->how == WRITTEN) ||
            (rule->how == DAMAGED && sbx_equal(action, "added")))
            continue;
        SBX_AUTO_FREE char *subject = sbx_format("%s%s%s", path, *value ? " = " : "", value);
        add(findings, rule->level, rule->name, action, rule->what, subject ? subject : path);
        return;
    }
}

/* A folder that the system keeps busy is also a good place to hide. */
static void judge_filtered_change(struct findings *findings, const json_t *change)
{
    static const char *const expected[] = {"*\\__PSScriptPolicyTest_*", "*\\Recent\\*.lnk",
                                           "C:\\windows\\Installer\\*.msi", NULL};
    const char *path = sbx_json_text(change, "path");
    if (sbx_equal(sbx_json_string(change, "type"), "file") &&
        sbx_equal(sbx_json_string(change, "change"), "added") &&
        sbx_matches_one_of(path, runnable) && !sbx_matches_one_of(path, expected))
        add(findings, LOW, "runnable_file", "added", "a runnable file where the system writes too",
            path);
}

char *sbx_program_of(const char *command_line)
{
    command_line += strspn(command_line, " \t");
    bool is_quoted = *command_line == '"';
    command_line += is_quoted;
    return sbx_format("%.*s", (int)strcspn(command_line, is_quoted ? "\"" : " \t"), command_line);
}

static const struct tool_rule *find_tool(const char *program, const char *command_line)
{
    const char *name = sbx_winpath_name(program);
    size_t length = strlen(name) - (sbx_ends_with_any_case(name, ".exe") ? strlen(".exe") : 0);
    SBX_AUTO_FREE char *bare = sbx_format("%.*s", (int)length, name);
    for (const struct tool_rule *rule = tool_rules; rule < tool_rules + SBX_COUNT(tool_rules);
         rule++)
        if (sbx_matches_one_of(bare, rule->programs) &&
            (!rule->command_lines || sbx_matches_one_of(command_line, rule->command_lines)))
            return rule;
    return NULL;
}

static const char *command_of(const json_t *process)
{
    return sbx_json_text(process,
                         sbx_json_string(process, "command_line") ? "command_line" : "image");
}

/* Under Wine powershell.exe passes its command on to pwsh.exe, and the two count as one. */
static bool is_behind_alias(const json_t *processes, size_t index)
{
    const json_t *process = json_array_get(processes, index);
    if (!sbx_equal_any_case(sbx_json_string(process, "image"), SBX_PWSH_PROGRAM))
        return false;
    while (index-- > 0) {
        const json_t *elder = json_array_get(processes, index);
        if (sbx_json_int(elder, "pid", 0) == sbx_json_int(process, "parent", -1))
            return sbx_matches_any_case(sbx_json_text(elder, "image"),
                                        "C:\\windows\\sys*\\powershell.exe");
    }
    return false;
}

static void judge_processes(struct findings *findings, const struct sbx_detonation *seen,
                            const json_t *result)
{
    size_t index = 0;
    const json_t *item = NULL;
    const json_t *own = json_object_get(result, "processes");
    const json_t *others = json_object_get(json_object_get(result, "others"), "processes");
    json_array_foreach(own, index, item) {
        const struct tool_rule *rule = find_tool(sbx_json_text(item, "image"), command_of(item));
        if (index == 0 && sbx_json_int(item, "pid", 0) == seen->pid) /* sbx started that */
            continue;
        if (sbx_json_bool(item, "dropped"))
            add(findings, HIGH, "dropped_program", "ran", "a file that it wrote", command_of(item));
        else if (rule && !is_behind_alias(own, index))
            add(findings, rule->level, rule->name, "ran", rule->what, command_of(item));
    }
    json_array_foreach(json_object_get(result, "failed_starts"), index, item) {
        SBX_AUTO_FREE char *program = sbx_program_of(command_of(item));
        const struct tool_rule *rule = program ? find_tool(program, command_of(item)) : NULL;
        add(findings, rule ? rule->level : LOW, rule ? rule->name : "failed_start", "tried to run",
            rule ? rule->what : "a program that is not there", command_of(item));
    }
    /* A file can have WMI, COM or the scheduler start things for it. */
    json_array_foreach(others, index, item) {
        const struct tool_rule *rule = find_tool(sbx_json_text(item, "image"), command_of(item));
        if (rule && !is_behind_alias(others, index))
            add(findings, rule->level == HIGH ? MEDIUM : LOW, "other_process",
                "something else, perhaps for the file, ran", rule->what, command_of(item));
    }
}

static void judge_network(struct findings *findings, const json_t *result)
{
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(result, "lookups"), index, item) {
        const char *name = sbx_json_text(item, "name");
        add(findings, sbx_equal_any_case(name, "localhost") ? LOW : MEDIUM, "lookup", "looked up",
            "a name", name);
    }
    json_array_foreach(json_object_get(result, "connections"), index, item) {
        SBX_AUTO_FREE char *destination = sbx_destination_text(item);
        bool is_local = sbx_matches_one_of(sbx_json_string(item, "address"), this_machine);
        add(findings, is_local ? LOW : MEDIUM, "connection", "tried to reach",
            is_local ? "its own machine" : "another machine", destination ? destination : "");
    }
}

void sbx_list_findings(const struct sbx_detonation *seen, json_t *result)
{
    struct findings findings;
    for (int level = 0; level < LEVELS; level++) {
        findings.of_level[level] = json_array();
        findings.counts[level] = json_object();
    }
    for (size_t i = 0; i < json_array_size(seen->changes); i++)
        judge_change(&findings, seen, json_array_get(seen->changes, i));
    for (size_t i = 0; i < json_array_size(seen->filtered); i++)
        judge_filtered_change(&findings, json_array_get(seen->filtered, i));
    judge_processes(&findings, seen, result);
    judge_network(&findings, result);

    json_t *all = json_array();
    for (int level = 0; level < LEVELS; level++) {
        const char *rule = NULL;
        const json_t *count = NULL;
        json_array_extend(all, findings.of_level[level]);
        json_object_foreach(findings.counts[level], rule, count) {
            long long left_out = json_integer_value(count) - MOST_OF_A_RULE;
            if (left_out > 0)
                json_array_append_new(
                    all,
                    json_pack("{s:s, s:s, s:o}", "level", level_names[level], "rule", rule, "text",
                              sbx_json_format("and %lld more of this rule", left_out)));
        }
        json_decref(findings.of_level[level]);
        json_decref(findings.counts[level]);
    }
    json_object_set_new(result, "findings", all);
}
