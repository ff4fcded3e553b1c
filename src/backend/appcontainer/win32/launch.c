/* The guest's process: in its container and its job from birth, with nothing but its channel. */
#include <wchar.h>

#include "backend/appcontainer/win32/calls.h"
#include "base/clock.h"
#include "base/system.h"
#include "base/text.h"
#include "base/win32/token.h"
#include "base/winpath.h"

enum {
    ATTRIBUTES = 3,
    END_PATIENCE_MS = 10000,
    END_CHECK_MS = 2,
};

struct sbx_confined {
    HANDLE job; /* the only handle, so the job's processes die with the supervisor */
    HANDLE process;
    HANDLE thread;
    struct sbx_desktop desktop;
};

/* The guest's ends must not be overlapped, and such a pipe cannot be read and written at once. */
struct channel {
    struct sbx_stream stream;
    struct sbx_stream *from_guest;
    struct sbx_stream *to_guest;
};

static ptrdiff_t channel_read(struct sbx_stream *stream, void *data, size_t size,
                              struct sbx_error *err)
{
    struct sbx_stream *pipe = ((struct channel *)stream)->from_guest;
    return pipe->read(pipe, data, size, err);
}

static int channel_write(struct sbx_stream *stream, const void *data, size_t size,
                         struct sbx_error *err)
{
    struct sbx_stream *pipe = ((struct channel *)stream)->to_guest;
    return pipe->write(pipe, data, size, err);
}

static void channel_interrupt(struct sbx_stream *stream)
{
    struct channel *self = (struct channel *)stream;
    self->from_guest->interrupt(self->from_guest);
    self->to_guest->interrupt(self->to_guest);
}

static void channel_close(struct sbx_stream *stream)
{
    struct channel *self = (struct channel *)stream;
    sbx_stream_close(&self->from_guest);
    sbx_stream_close(&self->to_guest);
    free(self);
}

static int open_pipe(DWORD direction, struct sbx_stream **ours, HANDLE *theirs,
                     struct sbx_error *err)
{
    HANDLE handle = NULL;
    return sbx_create_pipe(direction, &handle, theirs, err) < 0
               ? -1
               : sbx_stream_from_handle(handle, true, ours, err);
}

/* All that CreateProcessW() reads, which must outlive the list of attributes. */
struct launch {
    HANDLE standard[3];
    SECURITY_CAPABILITIES container;
    LPPROC_THREAD_ATTRIBUTE_LIST attributes;
};

static void launch_free(struct launch *launch)
{
    if (launch->attributes)
        DeleteProcThreadAttributeList(launch->attributes);
    free(launch->attributes);
    for (size_t i = 0; i < SBX_COUNT(launch->standard); i++)
        sbx_close_handle(&launch->standard[i]);
    for (DWORD i = 0; i < launch->container.CapabilityCount; i++)
        LocalFree(launch->container.Capabilities[i].Sid);
    free(launch->container.Capabilities);
    LocalFree(launch->container.AppContainerSid);
}

static int open_channel(struct launch *launch, const char *log, struct sbx_stream **out,
                        struct sbx_error *err)
{
    struct channel *channel = calloc(1, sizeof *channel);
    if (!channel)
        return sbx_fail_memory(err);
    channel->stream =
        (struct sbx_stream){channel_read, channel_write, channel_interrupt, channel_close};
    SBX_AUTO_STREAM struct sbx_stream *stream = &channel->stream;
    if (open_pipe(PIPE_ACCESS_OUTBOUND, &channel->to_guest, &launch->standard[0], err) < 0 ||
        open_pipe(PIPE_ACCESS_INBOUND, &channel->from_guest, &launch->standard[1], err) < 0)
        return -1;
    SBX_AUTO_FREE wchar_t *wide = sbx_wide_path(log);
    SECURITY_ATTRIBUTES inheritable = {.nLength = sizeof inheritable, .bInheritHandle = TRUE};
    launch->standard[2] = CreateFileW(wide, FILE_APPEND_DATA, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                      &inheritable, CREATE_ALWAYS, 0, NULL);
    if (launch->standard[2] == INVALID_HANDLE_VALUE)
        return sbx_fail_os(err, "create %s", log);
    *out = SBX_TAKE(stream);
    return 0;
}

/* Nothing may break away. No mitigation is asked for: Node.js and PowerShell need Win32k. */
static int create_job(struct sbx_confined *self, struct sbx_job_limits limits,
                      struct sbx_error *err)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION extended = {
        .BasicLimitInformation = {.LimitFlags =
                                      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                      JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION |
                                      (limits.memory ? JOB_OBJECT_LIMIT_JOB_MEMORY : 0) |
                                      (limits.processes ? JOB_OBJECT_LIMIT_ACTIVE_PROCESS : 0),
                                  .ActiveProcessLimit = limits.processes},
        .JobMemoryLimit = limits.memory,
    };
    JOBOBJECT_CPU_RATE_CONTROL_INFORMATION rate = {
        .ControlFlags = JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP,
        .CpuRate = limits.cpu_rate,
    };
    if (!(self->job = CreateJobObjectW(NULL, NULL)) ||
        !SetInformationJobObject(self->job, JobObjectExtendedLimitInformation, &extended,
                                 sizeof extended))
        return sbx_fail_os(err, "create a job with the sandbox's limits");
    if (!limits.cpu_rate ||
        SetInformationJobObject(self->job, JobObjectCpuRateControlInformation, &rate, sizeof rate))
        return 0;
    sbx_fail_os(err, "limit the sandbox's CPU");
    err->code = SBX_UNSUPPORTED;
    return sbx_hint(err, "leave --cpu-millis out; Remote Desktop's fair sharing rules it out");
}

static int describe_container(const struct sbx_confinement *confinement,
                              SECURITY_CAPABILITIES *container, struct sbx_error *err)
{
    size_t count = json_array_size(confinement->capabilities);
    container->AppContainerSid = sbx_sid_from_text(confinement->container);
    container->Capabilities = calloc(count + 1, sizeof *container->Capabilities);
    if (!container->AppContainerSid || !container->Capabilities)
        return sbx_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const char *text = json_string_value(json_array_get(confinement->capabilities, i));
        PSID sid = sbx_sid_from_text(text);
        if (!sid)
            return sbx_fail_os(err, "read the capability %s", text);
        container->Capabilities[container->CapabilityCount++] =
            (SID_AND_ATTRIBUTES){sid, SE_GROUP_ENABLED};
    }
    return 0;
}

static int list_attributes(struct launch *launch, HANDLE *job, struct sbx_error *err)
{
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, ATTRIBUTES, 0, &size);
    SBX_AUTO_FREE LPPROC_THREAD_ATTRIBUTE_LIST list = malloc(size);
    if (!list || !InitializeProcThreadAttributeList(list, ATTRIBUTES, 0, &size))
        return sbx_fail_memory(err);
    launch->attributes = SBX_TAKE(list);
    if (UpdateProcThreadAttribute(launch->attributes, 0,
                                  PROC_THREAD_ATTRIBUTE_SECURITY_CAPABILITIES, &launch->container,
                                  sizeof launch->container, NULL, NULL) &&
        UpdateProcThreadAttribute(launch->attributes, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  launch->standard, sizeof launch->standard, NULL, NULL) &&
        UpdateProcThreadAttribute(launch->attributes, 0, PROC_THREAD_ATTRIBUTE_JOB_LIST, job,
                                  sizeof *job, NULL, NULL))
        return 0;
    sbx_fail_os(err, "ask for an AppContainer");
    err->code = SBX_UNSUPPORTED;
    return -1;
}

/* Windows needs LOCALAPPDATA, to point it at the profile. The rest, secrets too, come by channel.
 */
static wchar_t *first_environment(void)
{
    static const char *const names[] = {"LOCALAPPDATA", "SystemDrive", "SystemRoot"};
    struct sbx_buf block = {0};
    for (size_t i = 0; i < SBX_COUNT(names); i++) {
        SBX_AUTO_FREE char *value = sbx_environment(names[i]);
        SBX_AUTO_FREE char *pair = sbx_format("%s=%s", names[i], value ? value : "");
        SBX_AUTO_FREE wchar_t *wide = sbx_wide(pair);
        block.failed |= !wide;
        if (wide)
            sbx_buf_add(&block, wide, (wcslen(wide) + 1) * sizeof *wide);
    }
    sbx_buf_add(&block, L"", sizeof(wchar_t));
    return (wchar_t *)sbx_buf_take(&block);
}

/* Its permissions leave the container out, so that no program there can end the guest, read its
 * memory or take the handles of its channel. */
static PSECURITY_DESCRIPTOR guest_permissions(void)
{
    SBX_AUTO_FREE char *user = sbx_own_user();
    SBX_AUTO_FREE char *rules =
        user ? sbx_format("D:P(A;;GA;;;%s)(A;;GA;;;SY)(A;;0x%x;;;AC)", user,
                          (unsigned)(PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE))
             : NULL;
    return sbx_descriptor_from_text(rules);
}

static int create_process(struct sbx_confined *self, const char *path, const struct launch *launch,
                          struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf quoted = {0};
    sbx_buf_add_argument(&quoted, path);
    SBX_AUTO_FREE char *windows = sbx_environment("SystemRoot");
    SBX_AUTO_FREE wchar_t *program = sbx_wide(path);
    SBX_AUTO_FREE wchar_t *line = sbx_wide(quoted.data);
    SBX_AUTO_FREE wchar_t *folder = sbx_wide(windows);
    SBX_AUTO_FREE wchar_t *desktop = sbx_wide(self->desktop.name);
    SBX_AUTO_FREE wchar_t *environment = first_environment();
    SBX_AUTO_LOCAL PSECURITY_DESCRIPTOR permissions = guest_permissions();
    if (!program || !line || !environment || !permissions || (self->desktop.name && !desktop))
        return sbx_fail_memory(err);
    SECURITY_ATTRIBUTES security = {sizeof security, permissions};
    STARTUPINFOEXW startup = {
        .StartupInfo = {.cb = sizeof startup,
                        .lpDesktop = desktop,
                        .dwFlags = STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK,
                        .hStdInput = launch->standard[0],
                        .hStdOutput = launch->standard[1],
                        .hStdError = launch->standard[2]},
        .lpAttributeList = launch->attributes,
    };
    PROCESS_INFORMATION created;
    if (!CreateProcessW(program, line, &security, &security, TRUE,
                        CREATE_SUSPENDED | EXTENDED_STARTUPINFO_PRESENT |
                            CREATE_UNICODE_ENVIRONMENT,
                        environment, folder, &startup.StartupInfo, &created))
        return sbx_fail_os(err, "start %s in an AppContainer", path);
    self->process = created.hProcess;
    self->thread = created.hThread;
    return 0;
}

int sbx_windows_create_suspended(const struct sbx_confinement *confinement,
                                 struct sbx_confined **out, struct sbx_stream **channel,
                                 struct sbx_error *err)
{
    struct sbx_confined *self = *out = calloc(1, sizeof *self);
    if (!self)
        return sbx_fail_memory(err);
    if (sbx_desktop_create(confinement->container, &self->desktop, err) < 0)
        json_array_append_new(
            confinement->unenforced,
            sbx_json_format("desktop: it shares yours, and its clipboard (%s)", err->message));
    SBX_AUTO(launch_free) struct launch launch = {0};
    if (create_job(self, confinement->limits, err) < 0 ||
        describe_container(confinement, &launch.container, err) < 0 ||
        open_channel(&launch, confinement->log, channel, err) < 0 ||
        list_attributes(&launch, &self->job, err) < 0)
        return -1;
    return create_process(self, confinement->program, &launch, err);
}

json_t *sbx_windows_inspect(const struct sbx_confined *confined)
{
    SBX_AUTO_FREE char *container = sbx_container_of(confined->process);
    SBX_AUTO_FREE TOKEN_GROUPS *held = sbx_token_information(confined->process, TokenCapabilities);
    BOOL in_job = FALSE;
    IsProcessInJob(confined->process, confined->job, &in_job);
    json_t *capabilities = held ? json_array() : NULL;
    for (DWORD i = 0; held && i < held->GroupCount; i++) {
        SBX_AUTO_FREE char *sid = sbx_sid_text(held->Groups[i].Sid);
        if (json_array_append_new(capabilities, json_string(sid)) < 0)
            json_decref(SBX_TAKE(capabilities));
    }
    return json_pack("{s:s?, s:o?, s:b}", "container", container, "capabilities", capabilities,
                     "in_job", in_job);
}

int sbx_windows_resume(struct sbx_confined *confined, struct sbx_error *err)
{
    return ResumeThread(confined->thread) == (DWORD)-1 ? sbx_fail_os(err, "let the guest run") : 0;
}

unsigned sbx_windows_count_processes(const struct sbx_confined *confined)
{
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts = {0};
    QueryInformationJobObject(confined->job, JobObjectBasicAccountingInformation, &counts,
                              sizeof counts, NULL);
    return counts.ActiveProcesses;
}

void sbx_windows_end(struct sbx_confined *confined)
{
    if (confined->process) {
        int64_t deadline = sbx_deadline_in(END_PATIENCE_MS);
        TerminateJobObject(confined->job, 1);
        TerminateProcess(confined->process, 1); /* in case it was made outside the job */
        WaitForSingleObject(confined->process, END_PATIENCE_MS);
        /* Their files must be closed before they are read. A job's message that it is empty is not
         * guaranteed to come. */
        while (sbx_windows_count_processes(confined) && sbx_now() < deadline)
            sbx_sleep(END_CHECK_MS);
    }
    sbx_close_handle(&confined->thread);
    sbx_close_handle(&confined->process);
    sbx_close_handle(&confined->job);
    sbx_desktop_close(&confined->desktop);
    free(confined);
}
