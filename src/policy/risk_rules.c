#include "policy/risk_rules.h"

#include <string.h>

#include "base/text.h"

const struct sbx_hazard_facts sbx_hazards[SBX_HAZARDS] = {
    [SBX_WIPES_ROOT] = {SBX_RISK_CRITICAL, "wipe_root", "wipes a root, home or system folder"},
    [SBX_FORMATS_DISK] = {SBX_RISK_CRITICAL, "format_disk", "formats or overwrites a disk"},
    [SBX_RUNS_DOWNLOAD] = {SBX_RISK_CRITICAL, "download_to_shell", "runs a download unseen"},
    [SBX_FORK_BOMB] = {SBX_RISK_CRITICAL, "fork_bomb", "starts processes without end"},
    [SBX_DELETES_HOST_TREE] = {SBX_RISK_HIGH, "recursive_delete",
                               "deletes recursively where that cannot be undone"},
    [SBX_DISCARDS_HOST_WORK] = {SBX_RISK_HIGH, "discard_work",
                                "discards uncommitted work on the host"},
    [SBX_FORCES_PUSH] = {SBX_RISK_HIGH, "force_push", "overwrites or deletes a remote's history"},
    [SBX_EDITS_HOST_PROFILE] = {SBX_RISK_HIGH, "shell_profile",
                                "edits a shell profile on the host"},
    [SBX_PUBLISHES] = {SBX_RISK_MEDIUM, "publish", "changes what a registry publishes"},
    [SBX_DELETES_REMOTELY] = {SBX_RISK_HIGH, "remote_delete", "deletes remote resources"},
    [SBX_UNREADABLE] = {SBX_RISK_HIGH, "unreadable",
                        "runs text that is encoded or nested too deeply to read"},
    [SBX_DELETES_TREE] = {SBX_RISK_MEDIUM, "recursive_delete",
                          "deletes recursively, inside the sandbox"},
    [SBX_LIMITED_FORK_BOMB] = {SBX_RISK_MEDIUM, "fork_bomb", "starts processes up to their limit"},
    [SBX_DISCARDS_WORK] = {SBX_RISK_MEDIUM, "discard_work",
                           "discards uncommitted work, inside the sandbox"},
    [SBX_EDITS_PROFILE] = {SBX_RISK_MEDIUM, "shell_profile",
                           "edits a shell profile, inside the sandbox"},
    [SBX_EDITS_AGENT_SETTINGS] = {SBX_RISK_MEDIUM, "agent_settings", "changes an agent's settings"},
    [SBX_ESCALATES] = {SBX_RISK_MEDIUM, "privilege_escalation", "asks for more privileges"},
    [SBX_SENDS_FILE] = {SBX_RISK_MEDIUM, "data_exfiltration", "sends a file out"},
    [SBX_DOWNLOADS] = {SBX_RISK_MEDIUM, "network", "uses the network"},
    [SBX_DECODES] = {SBX_RISK_LOW},
    [SBX_REACHES_OUT] = {SBX_RISK_MEDIUM, "network", "uses the network"},
    [SBX_INSTALLS] = {SBX_RISK_MEDIUM, "install",
                      "installs packages, which may run their own code"},
    [SBX_CHANGES_SYSTEM] = {SBX_RISK_MEDIUM, "system_change", "changes the sandbox's system"},
};

#define DELETERS "rm|ri|remove-item|del|erase|rd|rmdir"
#define RECURSIVE "-r|-R|-rf|-fr|--r|--re|--rec*|-re|-rec*|/s|/s/*|/*/s"
#define WEB_CMDLETS "iwr|irm|invoke-webrequest|invoke-restmethod"
#define SOCKET_TOOLS "nc|ncat|netcat|socat|telnet"
#define FORMATTERS "mkfs|mkfs.*|mke2fs|mkswap|mkdosfs|mkntfs|blkdiscard"
#define FIND_FILTERS "-name|-iname|-path|-ipath|-regex|-empty|-newer|-mtime|-mmin|-size|-user"
#define FIND_DELETES "-delete|rm|*/rm"
#define REHEARSAL "--dry-run|--dryrun|--dry-run=*|-whatif|--help"

const struct sbx_risk_rule sbx_risk_rules[] = {
    /* Deleting */
    {DELETERS, .with = {RECURSIVE}, .effect = SBX_REMOVES_TREES, .unless = "-whatif"},
    {"rimraf|deltree", .effect = SBX_REMOVES_TREES},
    {"find", .with = {FIND_DELETES}, .effect = SBX_REMOVES_TREES, SBX_LEADING_PATHS, FIND_FILTERS},
    {"find", .with = {FIND_DELETES}, .effect = SBX_PRUNES_TREES, SBX_LEADING_PATHS},
    {"rsync", .with = {"--del*"}, .effect = SBX_REMOVES_TREES, SBX_LAST_PATH, "-n|" REHEARSAL},
    {"chmod|chown|chgrp", .with = {"-R|--recursive"}, .effect = SBX_ALTERS_TREES},
    {"git", "clean", {"-f|--force"}, .effect = SBX_RESETS_FOLDER, .unless = "-n|" REHEARSAL},
    {"git", "reset", {"--hard"}, .effect = SBX_RESETS_FOLDER},

    /* Disks */
    {FORMATTERS, .with = {"/dev/*"}, SBX_FORMATS_DISK},
    {"wipefs", .with = {"-a|--all|-o"}, SBX_FORMATS_DISK, .unless = "-n"},
    {"fdisk|sfdisk|sgdisk|parted", .with = {"/dev/*"}, SBX_FORMATS_DISK,
     .unless = "-l|-p|--list|print"},
    {"format", .with = {"*:|*:\\"}, SBX_FORMATS_DISK},
    {"format-volume|clear-disk|initialize-disk|remove-partition|diskpart",
     .hazard = SBX_FORMATS_DISK, .unless = "-whatif|/?"},

    /* Writing; redirections count too */
    {DELETERS "|unlink|shred|truncate|tee|mv|move|move-item|vi|vim|nano|ed|emacs|notepad|"
              "set-content|add-content|clear-content|out-file|tee-object|new-item|ac",
     .effect = SBX_WRITES_FILES},
    {"cp|install|ln|rsync|copy|xcopy|copy-item", .effect = SBX_WRITES_FILES, SBX_LAST_PATH},
    {"sed|perl", .with = {"-i|-i.*|--in-place*"}, .effect = SBX_WRITES_FILES},
    {"curl|wget|" WEB_CMDLETS, .with = {"-o|-O|--output*|-outfile"}, .effect = SBX_WRITES_FILES},
    {"dd", .effect = SBX_WRITES_FILES},
    {"claude|codex|gemini", "mcp|config", {"add*|remove|set"}, SBX_EDITS_AGENT_SETTINGS},

    /* What no sandbox can take back */
    {"git",
     "push",
     {"-f|--force|--force-with-lease*|--mirror|-d|--delete|+*|:*"},
     SBX_FORCES_PUSH,
     .unless = "-n|" REHEARSAL},
    {"npm|pnpm|yarn|cargo|poetry|uv|gem|twine", "publish|unpublish|yank|upload|push",
     .hazard = SBX_PUBLISHES, .unless = REHEARSAL},
    {"terraform|tofu|pulumi", "destroy", .hazard = SBX_DELETES_REMOTELY, .unless = REHEARSAL},
    {"kubectl",
     "delete",
     {"namespace|namespaces|ns|--all|--all-namespaces|-A"},
     SBX_DELETES_REMOTELY,
     .unless = REHEARSAL},
    {"gh", "repo", {"delete"}, SBX_DELETES_REMOTELY, .unless = REHEARSAL},
    {"aws", "s3", {"rm|rb", "--recursive|--force"}, SBX_DELETES_REMOTELY, .unless = REHEARSAL},

    /* The network */
    {"curl|wget|fetch|http|https|aria2c|*.downloadstring*|*.downloaddata*|" WEB_CMDLETS
     "|" SOCKET_TOOLS,
     .hazard = SBX_DOWNLOADS, .unless = "--version|--help"},
    {"curl", .with = {"-T|--upload-file|@*|*=@*|*=<*|-d@*"}, SBX_SENDS_FILE},
    {"wget", .with = {"--post-file*|--body-file*"}, SBX_SENDS_FILE},
    {WEB_CMDLETS, .with = {"-infile"}, SBX_SENDS_FILE},
    {"*.uploadfile*", .hazard = SBX_SENDS_FILE},
    {"ssh|scp|sftp|ftp", .hazard = SBX_REACHES_OUT, .unless = "-V"},
    {"git", "push|pull|fetch|clone", .hazard = SBX_REACHES_OUT},
    {"base64|base32|xxd|openssl", .with = {"-d|-D|-r|--decode"}, SBX_DECODES},

    /* The sandbox's own system */
    {"su|runas|gsudo|nsenter|setcap|visudo|usermod", .hazard = SBX_ESCALATES},
    {"chmod", .with = {"*+s|*+xs|4###|6###"}, SBX_ESCALATES},
    {"start-process|saps", .with = {"runas"}, SBX_ESCALATES},
    {"npm|pnpm|yarn|bun|pip|pip#*|pipx|gem|cargo|go|apt|apt-get|dnf|yum|apk|brew|conda|winget|"
     "choco",
     "install|i|ci|add", .hazard = SBX_INSTALLS},
    {"shutdown|reboot|poweroff|halt|stop-computer|restart-computer|mount|umount|iptables|nft|"
     "set-executionpolicy|setx|bcdedit|vssadmin",
     .hazard = SBX_CHANGES_SYSTEM},
    {"reg", "add|delete|import", .hazard = SBX_CHANGES_SYSTEM},
    {"crontab", .hazard = SBX_CHANGES_SYSTEM, .unless = "-l"},
    {NULL},
};

const char sbx_options_before_verb[] = "-C|-c|-n|--git-dir|--work-tree|--namespace|--context|"
                                       "--profile|--region|--prefix|--registry|--filter";

const struct sbx_wrapper sbx_wrappers[] = {
    {"sudo|doas|pkexec|run0", "-u|-g|-h|-p|-C|-D|-R|-T|-U|--user|--group", 0, SBX_ESCALATES},
    {"env", "-u|-C|--unset|--chdir"},
    {"nice|ionice|stdbuf|time|strace|ltrace|exec|setsid|nohup|unshare", "-n|-c|-o|-e|-i|-a"},
    {"timeout|chroot|flock|taskset|chrt", "-s|-k|-w|--signal|--kill-after", 1},
    {"xargs", "-I|-n|-P|-d|-a|-E|-L|-s", .adds_arguments = true},
    {"npx|bunx|wsl", "-p|-d|-u"},
    {"command|builtin|busybox|call|start|if|then|elif|else|while|until|do|!|{"},
    {NULL},
};

const struct sbx_interpreter sbx_interpreters[] = {
    {"sh|bash|dash|zsh|ksh|ash|fish|csh|tcsh|su|script", SBX_READS_SH, "-c|--command",
     "-o|+o|-O|-euo|-eo|-euxo"},
    {"eval|watch", SBX_READS_SH, NULL, "-n"},
    {"cmd", SBX_READS_CMD, "/c|/k|/r"},
    {"powershell|pwsh", SBX_READS_POWERSHELL, "-c|-C|-com*|/c|/command",
     "-ex*|-ep|-w|-win*|-wd|-wo*|-inp*|-o*|-v*|-conf*"},
    {"iex|invoke-expression", SBX_READS_POWERSHELL},
    {"python|python#*|node|ruby|perl|php|source|.", SBX_READS_OTHER, "-c|-e|-r|-m|-p|--eval"},
    {NULL},
};

static bool is_in_cluster(const char *argument, char letter)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    return *argument == '-' && !argument[1 + strspn(argument + 1, letters)] &&
           strchr(argument + 1, letter);
}

bool sbx_is_argument_of(const char *argument, const char *list, bool in_clusters)
{
    for (size_t length; list && *list; list += length + (list[length] == '|')) {
        char pattern[32];
        length = strcspn(list, "|");
        if (!strchr("*#", *list) && (*list | ' ') != (*argument | ' '))
            continue; /* as nearly all do, and every command passes here */
        memcpy(pattern, list, SBX_MIN(length, sizeof pattern - 1));
        pattern[SBX_MIN(length, sizeof pattern - 1)] = '\0';
        bool is_letter = length == 2 && *list == '-';
        if (is_letter
                ? (in_clusters ? is_in_cluster(argument, list[1]) : sbx_equal(argument, pattern))
                : sbx_matches_any_case(argument, pattern))
            return true;
    }
    return false;
}

bool sbx_is_one_of(const char *word, const char *list)
{
    return sbx_is_argument_of(word, list, false);
}
