/* A program that an AppContainer stops says "Access is denied", or nothing at all. This names the
 * cause, and what would help. */
#include <string.h>

#include "backend/appcontainer/container.h"
#include "base/text.h"
#include "base/winpath.h"

enum {
    LONGEST_LINE = 1000
};

static const int64_t dll_failed_to_start = 0xC0000142;

/* When a rule holds. */
enum circumstance {
    ALWAYS,
    OFFLINE,
    READ_ONLY,
    MEMORY_LIMITED,
    PROCESSES_LIMITED,
};

#define NO_PROGRAM "*the sandbox has no program*", "*is not recognized as*"
#define DENIED "*Access is denied*", "*Permission denied*", "*EPERM*", "*Access to the path*denied*"

/* A line of output counts for the first rule that it fits. */
static const struct {
    enum circumstance when;
    const char *const *signs;
    const char *sentence;
} rules[] = {
    {ALWAYS,
     SBX_LIST("*BaseNamedObjects*", "*fatal error*signal pipe*", "*fatal error*CreateFileMapping*"),
     "Git Bash and other MSYS or Cygwin programs cannot start in an AppContainer, which is denied "
     "\\BaseNamedObjects. Use cmd or PowerShell, or --backend windows-sandbox."},
    {ALWAYS, SBX_LIST("*EPERM*stat '*:\\'*", "*EPERM*stat '*:\\Users'*", "*path '*:\\' is denied*"),
     "Windows keeps a drive's root and C:\\Users from AppContainers, and this program looks at "
     "every folder above its files. `sbx doctor` gives the command that an administrator must "
     "run once."},
    {ALWAYS, SBX_LIST("*/dev/null*denied*", "*EPERM*\\.\\nul*", "*denied*'nul'*"),
     "This Windows denies NUL to AppContainers. `sbx doctor` says how an administrator can allow "
     "it; or send the output to a file."},
    {ALWAYS,
     SBX_LIST("*EPERM*realpath*", "*GetFinalPathName*", "*canonicaliz*denied*",
              "*current working directory*denied*"),
     "An AppContainer cannot learn the drive letter of an open file (GetFinalPathNameByHandle), "
     "which this program needs to resolve a path. Use a newer version of it, or --backend "
     "windows-sandbox."},
    {ALWAYS, SBX_LIST("*EACCES*\\pipe\\*", "*EPERM*\\pipe\\*"),
     "An AppContainer can make named pipes only under \\\\.\\pipe\\LOCAL\\."},
    {ALWAYS,
     SBX_LIST("*ETIMEDOUT 127.0.0.1*", "*ETIMEDOUT ::1*", "*EACCES 127.0.0.1*",
              "*Failed to connect to localhost*", "*Failed to connect to 127.0.0.1*"),
     "An AppContainer cannot reach the host's loopback, whatever its network. Start the server in "
     "the same sandbox."},
    {OFFLINE,
     SBX_LIST("*ENOTFOUND*", "*EAI_AGAIN*", "*connect EACCES*", "*not resolve host*",
              "*getaddrinfo failed*", "*No such host is known*", "*could not be resolved*",
              "*socket in a way forbidden*"),
     "The sandbox's network is off. --network on allows it, unless a preset refuses any network."},
    {MEMORY_LIMITED, SBX_LIST("*out of memory*", "*OutOfMemory*", "*MemoryError*", "*paging file*"),
     "The sandbox's memory is limited. --memory-mib sets that."},
    {PROCESSES_LIMITED, SBX_LIST("*Not enough quota*", "*spawn UNKNOWN*"),
     "The sandbox's processes are limited, and each console is one. --pids sets that."},
    {READ_ONLY, SBX_LIST(DENIED),
     "The workspace is read-only. --workspace-mode copy allows writing, with undo, unless a preset "
     "refuses that."},
    {ALWAYS, SBX_LIST(DENIED),
     "The sandbox has only its workspace, its home folder and your tools. --ro PATH shows more, "
     "and --rw PATH allows writing there, with no undo. If the command used NUL, see "
     "`sbx doctor`."},
    {ALWAYS, SBX_LIST(NO_PROGRAM),
     "The sandbox's PATH has Windows' programs and the usual tools, or a preset's. --mirror-env "
     "full shows all of yours, except the Microsoft Store's aliases."},
};

static bool is_so(enum circumstance when, const json_t *status)
{
    switch (when) {
    case OFFLINE:
        return sbx_equal(sbx_json_string(status, "network"), "off");
    case READ_ONLY:
        return sbx_equal(sbx_json_string(json_object_get(status, "workspace"), "mode"),
                         "read-only");
    case MEMORY_LIMITED:
        return sbx_json_int(json_object_get(status, "resources"), "memory_mb", 0);
    case PROCESSES_LIMITED:
        return sbx_json_int(json_object_get(status, "policy"), "pids", 0);
    default:
        return true;
    }
}

static void explain_output(const json_t *status, const char *output, json_t *notes)
{
    bool said[SBX_COUNT(rules)] = {false};
    while (*output) {
        size_t length = strcspn(output, "\n");
        char line[LONGEST_LINE];
        snprintf(line, sizeof line, "%.*s", (int)SBX_MIN(length, sizeof line), output);
        output += length + (output[length] == '\n');
        size_t i = 0;
        while (i < SBX_COUNT(rules) &&
               !(is_so(rules[i].when, status) && sbx_matches_one_of(line, rules[i].signs)))
            i++;
        if (i < SBX_COUNT(rules) && !said[i]) {
            said[i] = true;
            json_array_append_new(notes, json_string(rules[i].sentence));
        }
    }
}

static bool ran(const json_t *state, const char *program)
{
    size_t index = 0;
    const json_t *process = NULL;
    json_array_foreach(json_object_get(state, "processes"), index, process)
        if (sbx_equal_any_case(sbx_winpath_name(sbx_json_text(process, "image")), program))
            return true;
    return false;
}

static void name_closed_tools(const json_t *status, json_t *notes)
{
    size_t index = 0;
    const json_t *path = NULL;
    json_array_foreach(json_object_get(status, "refused"), index, path)
        json_array_append_new(
            notes, sbx_json_format("The tools in %s are closed to sandboxes. As an administrator, "
                                   "run: icacls \"%s\" /grant \"*S-1-15-2-1:(OI)(CI)RX\"",
                                   json_string_value(path), json_string_value(path)));
}

void sbx_container_explain_failure(const json_t *status, const json_t *state, const char *output,
                                   json_t *notes)
{
    if (sbx_json_int(state, "exit_code", 0) == dll_failed_to_start)
        json_array_append_new(
            notes,
            json_string("One of its DLLs could not start (0xC0000142). sbx leaves Win32k on, "
                        "so look for an Exploit Protection rule that turns it off for this "
                        "program, or for a session without a desktop, such as SSH's."));
    if (sbx_json_bool(state, "timed_out") && ran(state, "node.exe"))
        json_array_append_new(
            notes, json_string("In an AppContainer, a Node.js whose libuv is older than July 2026 "
                               "hangs when it starts a child with pipes. Update Node.js, or use "
                               "--backend windows-sandbox."));
    if (sbx_matches_one_of(output, SBX_LIST(DENIED, NO_PROGRAM)))
        name_closed_tools(status, notes);
    explain_output(status, output, notes);
}
