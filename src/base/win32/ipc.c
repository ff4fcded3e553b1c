#include "base/ipc.h"

#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "base/win32/token.h"
#include "base/winpath.h"

/* After windows.h */
#include <sddl.h>

enum {
    PIPE_BUFFER = 65536,
    BUSY_WAIT_MS = 5000
};

struct sbx_listener {
    char *name;
    HANDLE waiting; /* always one unconnected instance, so that the name stays ours */
    HANDLE interrupted;
};

/* The default permissions would let everyone read, and remote clients connect. */
static HANDLE create_instance(const char *name, DWORD mode, struct sbx_error *err)
{
    SBX_AUTO_FREE char *user = sbx_own_user();
    SBX_AUTO_FREE char *container = sbx_container_of(GetCurrentProcess());
    SBX_AUTO_FREE char *rules = !user ? NULL
                                : container
                                    ? sbx_format("D:P(A;;GA;;;%s)(A;;GA;;;%s)", user, container)
                                    : sbx_format("D:P(A;;GA;;;%s)", user);
    SECURITY_ATTRIBUTES security = {.nLength = sizeof security};
    HANDLE pipe = INVALID_HANDLE_VALUE;
    if (name && rules &&
        ConvertStringSecurityDescriptorToSecurityDescriptorA(rules, SDDL_REVISION_1,
                                                             &security.lpSecurityDescriptor, NULL))
        pipe = CreateNamedPipeA(name, mode | FILE_FLAG_OVERLAPPED, PIPE_REJECT_REMOTE_CLIENTS,
                                PIPE_UNLIMITED_INSTANCES, PIPE_BUFFER, PIPE_BUFFER, 0, &security);
    if (pipe == INVALID_HANDLE_VALUE)
        sbx_fail_os(err, "create a pipe");
    LocalFree(security.lpSecurityDescriptor);
    return pipe == INVALID_HANDLE_VALUE ? NULL : pipe;
}

/* An AppContainer can make pipes only under LOCAL, which elsewhere is a name like any other. */
static char *random_pipe_name(void)
{
    return sbx_format("\\\\.\\pipe\\LOCAL\\sbx-%016llx%016llx", sbx_random(), sbx_random());
}

int sbx_create_pipe(DWORD direction, HANDLE *ours, HANDLE *theirs, struct sbx_error *err)
{
    SBX_AUTO_FREE char *name = random_pipe_name();
    SBX_AUTO_HANDLE HANDLE server =
        create_instance(name, direction | FILE_FLAG_FIRST_PIPE_INSTANCE, err);
    if (!server)
        return -1;
    DWORD access = (direction & PIPE_ACCESS_INBOUND ? GENERIC_WRITE : FILE_WRITE_ATTRIBUTES) |
                   (direction & PIPE_ACCESS_OUTBOUND ? GENERIC_READ : FILE_READ_ATTRIBUTES);
    SECURITY_ATTRIBUTES inheritable = {.nLength = sizeof inheritable, .bInheritHandle = TRUE};
    HANDLE client = CreateFileA(name, access, 0, &inheritable, OPEN_EXISTING,
                                direction == PIPE_ACCESS_DUPLEX ? FILE_FLAG_OVERLAPPED : 0, NULL);
    if (client == INVALID_HANDLE_VALUE)
        return sbx_fail_os(err, "open a pipe");
    *ours = SBX_TAKE(server);
    *theirs = client;
    return 0;
}

/* Pipes have no folders, so the folder holds a file with the pipe's unguessable name. */
int sbx_listen(const char *folder, struct sbx_listener **out, struct sbx_error *err)
{
    struct sbx_listener *listener = calloc(1, sizeof *listener);
    if (!listener)
        return sbx_fail_memory(err);
    listener->name = random_pipe_name();
    listener->interrupted = CreateEventW(NULL, TRUE, FALSE, NULL);
    listener->waiting =
        create_instance(listener->name, PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE, err);
    SBX_AUTO_FREE char *path = sbx_path_join(folder, "control");
    SBX_AUTO_BUF struct sbx_buf name = {0};
    if (listener->waiting)
        sbx_buf_add_text(&name, listener->name);
    if (!listener->waiting || sbx_replace_file(path, &name, err) < 0) {
        sbx_listener_close(listener);
        return -1;
    }
    *out = listener;
    return 0;
}

static bool was_interrupted(const struct sbx_listener *listener)
{
    return WaitForSingleObject(listener->interrupted, 0) == WAIT_OBJECT_0;
}

int sbx_accept(struct sbx_listener *listener, struct sbx_stream **out, struct sbx_error *err)
{
    if (was_interrupted(listener))
        return sbx_fail(err, SBX_CANCELLED, "interrupted");
    SBX_AUTO_HANDLE HANDLE connected = CreateEventW(NULL, TRUE, FALSE, NULL);
    OVERLAPPED state = {.hEvent = connected};
    if (!ConnectNamedPipe(listener->waiting, &state) && GetLastError() != ERROR_PIPE_CONNECTED &&
        GetLastError() != ERROR_NO_DATA) {
        if (GetLastError() != ERROR_IO_PENDING)
            return sbx_fail_os(err, "accept a client");
        HANDLE events[] = {connected, listener->interrupted};
        if (WaitForMultipleObjects(2, events, FALSE, INFINITE) != WAIT_OBJECT_0)
            CancelIoEx(listener->waiting, &state);
        if (!GetOverlappedResult(listener->waiting, &state, &(DWORD){0}, TRUE))
            return was_interrupted(listener) ? sbx_fail(err, SBX_CANCELLED, "interrupted")
                                             : sbx_fail_os(err, "accept a client");
    }
    HANDLE next = create_instance(listener->name, PIPE_ACCESS_DUPLEX, err);
    if (!next)
        return -1;
    HANDLE client = listener->waiting;
    listener->waiting = next;
    return sbx_stream_from_handle(client, true, out, err);
}

void sbx_listener_interrupt(struct sbx_listener *listener)
{
    SetEvent(listener->interrupted);
}

void sbx_listener_close(struct sbx_listener *listener)
{
    if (!listener)
        return;
    sbx_close_handle(&listener->waiting);
    sbx_close_handle(&listener->interrupted);
    free(listener->name);
    free(listener);
}

int sbx_connect(const char *folder, struct sbx_stream **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, "control");
    SBX_AUTO_BUF struct sbx_buf name = {0};
    if (sbx_read_file(path, MAX_PATH, &name, err) < 0)
        return -1;
    for (;;) {
        DWORD flags = FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION;
        HANDLE pipe = CreateFileA(name.data, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING,
                                  flags, NULL);
        if (pipe != INVALID_HANDLE_VALUE)
            return sbx_stream_from_handle(pipe, true, out, err);
        if (GetLastError() != ERROR_PIPE_BUSY || !WaitNamedPipeA(name.data, BUSY_WAIT_MS))
            return sbx_fail_os(err, "connect to %s", path);
    }
}

int sbx_spawn_self(const char *argument, bool share_stderr, struct sbx_stream **out,
                   struct sbx_error *err)
{
    SBX_AUTO_FREE char *executable = sbx_own_executable();
    SBX_AUTO_FREE char *folder = sbx_path_parent(executable);
    if (!folder)
        return sbx_fail_os(err, "find sbx's own executable");
    SBX_AUTO_BUF struct sbx_buf line = {0};
    sbx_buf_add_argument(&line, executable);
    sbx_buf_add_argument(&line, argument);

    SBX_AUTO_HANDLE HANDLE ours = NULL;
    SBX_AUTO_HANDLE HANDLE theirs = NULL;
    SBX_AUTO_HANDLE HANDLE output = sbx_open_null_device();
    SBX_AUTO_HANDLE HANDLE errors = NULL;
    HANDLE self = GetCurrentProcess();
    if (!share_stderr || !DuplicateHandle(self, GetStdHandle(STD_ERROR_HANDLE), self, &errors, 0,
                                          TRUE, DUPLICATE_SAME_ACCESS))
        errors = sbx_open_null_device();
    if (sbx_create_pipe(PIPE_ACCESS_DUPLEX, &ours, &theirs, err) < 0)
        return -1;
    struct sbx_process_options options = {
        .program = executable,
        .command_line = sbx_buf_text(&line),
        .folder = folder,
        .standard = {theirs, output, errors},
        .flags = DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP | CREATE_BREAKAWAY_FROM_JOB,
    };
    /* Out of our caller's job, which may kill all that is in it as we exit; if the job allows. */
    PROCESS_INFORMATION process;
    bool started = sbx_create_process(&options, &process);
    options.flags &= ~(DWORD)CREATE_BREAKAWAY_FROM_JOB;
    if (!started && !sbx_create_process(&options, &process))
        return sbx_fail_os(err, "start %s", executable);
    CloseHandle(process.hThread);
    CloseHandle(process.hProcess);
    return sbx_stream_from_handle(SBX_TAKE(ours), true, out, err);
}

int sbx_connection_to_spawner(struct sbx_stream **out, struct sbx_error *err)
{
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    if (GetFileType(input) != FILE_TYPE_PIPE)
        return sbx_fail(err, SBX_INVALID_REQUEST, "only sbx itself starts this command");
    return sbx_stream_from_handle(input, true, out, err);
}

void sbx_release_stderr(void)
{
    SBX_AUTO_HANDLE HANDLE shared = GetStdHandle(STD_ERROR_HANDLE);
    SetStdHandle(STD_ERROR_HANDLE, sbx_open_null_device());
}
