#include "windows/command_lines.h"

#include <string.h>

#include "base/clock.h"
#include "base/thread.h"
#include "base/win32/win32.h"
#include "wire/activity.h"

#include <winternl.h>

enum {
    NEVER_CUT = 50, /* characters, even if the trace has to escape each */
    LONGEST_BIRTH_MS = 10000,
};

/* Where things are in a process of either width. */
struct layout {
    size_t pointer;
    size_t parameters; /* from its 64-bit environment block, which the 32-bit one follows */
    size_t command_line;
};
static const struct layout wide = {8, 0x20, 0x70};
static const struct layout narrow = {4, 0x1000 + 0x10, 0x40};

static void (*report)(json_t *event);
static HANDLE port;

static uintptr_t read_number(HANDLE process, uintptr_t address, size_t size)
{
    uintptr_t value = 0;
    return ReadProcessMemory(process, (void *)address, &value, size, NULL) ? value : 0;
}

/* NULL until the process has set itself up. */
static wchar_t *read_command_line(HANDLE process)
{
    PROCESS_BASIC_INFORMATION facts = {0};
    BOOL is_narrow = FALSE;
    NtQueryInformationProcess(process, ProcessBasicInformation, &facts, sizeof facts, NULL);
    if (!facts.PebBaseAddress || !IsWow64Process(process, &is_narrow))
        return NULL;
    struct layout at = is_narrow ? narrow : wide;
    uintptr_t link = (uintptr_t)facts.PebBaseAddress + at.parameters;
    uintptr_t parameters = read_number(process, link, at.pointer);
    if (!parameters)
        return NULL;
    size_t size = read_number(process, parameters + at.command_line, sizeof(USHORT));
    uintptr_t text = read_number(process, parameters + at.command_line + at.pointer, at.pointer);
    SBX_AUTO_FREE wchar_t *line = calloc(size / sizeof *line + 2, sizeof *line);
    if (!line || !size || !ReadProcessMemory(process, (void *)text, line, size, NULL))
        return NULL;
    /* A starting process moves its parameters, and soon uses their old place for other things. */
    return read_number(process, link, at.pointer) == parameters ? SBX_TAKE(line) : NULL;
}

/* Wine announces a process before it has a thread, and until then its handle is signalled. */
static bool has_exited(HANDLE process)
{
    DWORD code = 0;
    return !GetExitCodeProcess(process, &code) || code != STILL_ACTIVE;
}

static void read_when_born(void *id)
{
    DWORD pid = (DWORD)(uintptr_t)id;
    SBX_AUTO_HANDLE HANDLE process =
        OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, pid);
    SBX_AUTO_FREE wchar_t *line = NULL;
    int64_t deadline = sbx_deadline_in(LONGEST_BIRTH_MS);
    while (!has_exited(process) && !(line = read_command_line(process)) && sbx_now() < deadline)
        Sleep(1);
    SBX_AUTO_FREE char *text = line && wcslen(line) > NEVER_CUT ? sbx_narrow(line) : NULL;
    if (text)
        report(sbx_event_new("command_line", sbx_wall_clock(), pid,
                             json_pack("{s:o}", "command_line", sbx_json_from_text(text))));
}

static void read_port(void *unused)
{
    (void)unused;
    DWORD message = 0;
    ULONG_PTR key = 0;
    OVERLAPPED *pid = NULL;
    while (GetQueuedCompletionStatus(port, &message, &key, &pid, INFINITE))
        if (message == JOB_OBJECT_MSG_NEW_PROCESS && (uintptr_t)pid != GetCurrentProcessId())
            sbx_thread_start(read_when_born, pid, NULL, NULL);
}

int watch_long_command_lines(void (*on_event)(json_t *event), struct sbx_error *err)
{
    report = on_event;
    port = CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, 1);
    HANDLE job = CreateJobObjectW(NULL, NULL);
    JOBOBJECT_ASSOCIATE_COMPLETION_PORT association = {NULL, port};
    if (!port || !job ||
        !SetInformationJobObject(job, JobObjectAssociateCompletionPortInformation, &association,
                                 sizeof association) ||
        !AssignProcessToJobObject(job, GetCurrentProcess()))
        return sbx_fail_os(err, "watch for new processes");
    return sbx_thread_start(read_port, NULL, NULL, err);
}
