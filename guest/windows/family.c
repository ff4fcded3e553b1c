#include "windows/family.h"

#include <winternl.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/winpath.h"
#include "common/journal.h"
#include "windows/crash.h"
#include "windows/crash_log.h"
#include "windows/debugger.h"

enum {
    MOST_DESCRIBED = 1000, /* processes of a family, and problems of a sandbox */
    KILLED_STATUS = 1,
    LONGEST_BIRTH_MS = 10000,
    MEMBER_EXITED = 0x5B0, /* our own message among the job's */
};

struct member {
    struct family *family;
    DWORD pid;
    HANDLE process;
    HANDLE wait;
    char *image;
    bool running;
    json_t *crash;     /* or NULL */
    json_t *exception; /* the last that the debugger saw, handled or not; or NULL */
    DWORD exit_code;
    DWORD parent; /* these two are set at its exit */
    FILETIME exited;
    int64_t announced;
    struct member *next;
};

struct family {
    HANDLE job;
    bool debugged;
    DWORD root;
    DWORD last_to_exit;
    struct output *outputs[2];
    struct member *members; /* newest first */
    json_t *crashes;
    struct family *next;
};

/* Starts and exits both pass through the port. That keeps their order: a launcher's child is known
 * before the launcher's exit is. */
static HANDLE port;

static struct sbx_mutex mutex;
static struct sbx_condition changed;
static struct family *families;
static json_t *problems;

/* Whether it is one of the processes that Windows or Wine starts on a program's behalf. */
static bool is_system_helper(const char *image)
{
    static const char *const helpers[] = {
        "C:\\windows\\sys*\\conhost.exe",
        "C:\\windows\\system32\\explorer.exe",
        "C:\\windows\\sys*\\WerFault.exe",
        NULL,
    };
    return sbx_matches_one_of(image, helpers);
}

char *image_of_process(HANDLE process)
{
    wchar_t path[2048];
    DWORD count = SBX_COUNT(path);
    return QueryFullProcessImageNameW(process, 0, path, &count) && count ? sbx_narrow_path(path)
                                                                         : NULL;
}

/* From here to family_note_process(), the mutex is held. */

static struct member *find_member(const struct family *family, DWORD pid)
{
    struct member *member = family->members;
    while (member && member->pid != pid)
        member = member->next;
    return member;
}

/* Wine announces a process before it knows its image. */
static const char *image_of(struct member *member)
{
    if (!member->image && member->process)
        member->image = image_of_process(member->process);
    return member->image ? member->image : "";
}

static bool is_helper(struct member *member)
{
    return member->pid != member->family->root && is_system_helper(image_of(member));
}

static json_t *describe_member(struct member *member)
{
    return json_pack("{s:i, s:s, s:b, s:o}", "pid", (int)member->pid, "image", image_of(member),
                     "running", member->running, "exit_code",
                     member->running ? json_null() : json_integer(member->exit_code));
}

static void add_problem(struct member *member, json_t *problem)
{
    SBX_AUTO_JSON json_t *owned = problem;
    sbx_json_set_int(problem, "pid", member->pid);
    sbx_json_set_text(problem, "process", sbx_winpath_name(image_of(member)));
    if (sbx_equal(sbx_json_string(problem, "kind"), "crash")) {
        json_decref(member->crash);
        member->crash = json_incref(problem);
        if (json_array_size(member->family->crashes) < MOST_DESCRIBED)
            json_array_append(member->family->crashes, problem);
    }
    if (json_array_size(problems) < MOST_DESCRIBED) {
        json_array_append(problems, problem);
        journal_add("problem", json_deep_copy(problem));
    }
    sbx_wake_all(&changed);
}

static void CALLBACK post_exit(void *member, BOOLEAN timed_out)
{
    (void)timed_out;
    PostQueuedCompletionStatus(port, MEMBER_EXITED, (ULONG_PTR)member, NULL);
}

static void await_exit(struct member *member)
{
    RegisterWaitForSingleObject(&member->wait, member->process, post_exit, member, INFINITE,
                                WT_EXECUTEONLYONCE | WT_EXECUTEINWAITTHREAD);
}

static void add_member(struct family *family, DWORD pid)
{
    const struct member *known = find_member(family, pid);
    if (known && known->process)
        return;
    SBX_AUTO_HANDLE HANDLE process =
        OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    struct member *member = process ? malloc(sizeof *member) : NULL;
    if (!member)
        return;
    *member = (struct member){family,
                              pid,
                              SBX_TAKE(process),
                              .running = true,
                              .announced = sbx_now(),
                              .next = family->members};
    family->members = member;
    await_exit(member);
}

/* Wine announces a process before it has a thread, and until then it looks as if it had exited. */
static bool is_false_alarm(const struct member *member)
{
    FILETIME exited = {0};
    FILETIME other;
    DWORD code = 0;
    if (!GetExitCodeProcess(member->process, &code) || code != STILL_ACTIVE ||
        !GetProcessTimes(member->process, &other, &exited, &other, &other))
        return false;
    return !exited.dwHighDateTime && sbx_now() - member->announced < LONGEST_BIRTH_MS;
}

static unsigned changes_so_far(const struct family *family)
{
    unsigned changes = FAMILY_ROOT_EXITED | FAMILY_ENDED;
    for (struct member *member = family->members; member; member = member->next) {
        if (member->running && member->pid == family->root)
            changes &= ~(unsigned)FAMILY_ROOT_EXITED;
        if (member->running && !is_helper(member))
            changes &= ~(unsigned)FAMILY_ENDED;
        if (member->crash && !member->running)
            changes |= FAMILY_CRASHED;
    }
    return changes;
}

static DWORD parent_of(const struct member *member)
{
    PROCESS_BASIC_INFORMATION basics;
    return NtQueryInformationProcess(member->process, ProcessBasicInformation, &basics,
                                     sizeof basics, NULL) == 0
               ? (DWORD)basics.InheritedFromUniqueProcessId
               : 0;
}

/* Windows Error Reporting joins the job as a child of the process that crashed, which lives on, and
 * may even answer, until the report is written. */
static void notice_reporter(struct member *member)
{
    if (member->family->debugged || !member->process || !is_helper(member) ||
        !sbx_ends_with_any_case(image_of(member), "\\WerFault.exe"))
        return;
    struct member *parent = find_member(member->family, parent_of(member));
    if (parent && !parent->crash)
        add_problem(parent, describe_unknown_crash());
}

/* One that was gone before it could be opened has left no exit code to read. */
static void note_abnormal_exit(struct family *family, DWORD pid)
{
    struct member stranger = {family, pid};
    if (!family->debugged && !find_member(family, pid))
        add_problem(&stranger, describe_unknown_crash());
    json_decref(stranger.crash);
}

static void note_exit(struct member *member)
{
    struct family *family = member->family;
    UnregisterWait(member->wait);
    if (is_false_alarm(member)) {
        Sleep(1);
        await_exit(member);
        return;
    }
    GetExitCodeProcess(member->process, &member->exit_code);
    FILETIME other;
    GetProcessTimes(member->process, &other, &member->exited, &other, &other);
    member->parent = parent_of(member);
    member->running = false;
    notice_reporter(member);
    if (!member->crash && (is_crash_status(member->exit_code) ||
                           (!family->debugged && is_custom_exception(member->exit_code))))
        add_problem(member, describe_crash(member->exit_code));
    else if (member->exit_code && sbx_equal(sbx_json_string(member->crash, "code"), "unknown"))
        json_object_update_new(member->crash, describe_crash(member->exit_code));
    if (!is_helper(member)) {
        family->last_to_exit = member->pid;
        journal_add("process_exited", describe_member(member));
    }
    /* An open handle keeps the id from being used again, and `sbx proc` asks by id. */
    if (member->pid != family->root || !family->outputs[0])
        sbx_close_handle(&member->process);
    if (changes_so_far(family) & FAMILY_ENDED)
        sbx_close_handle(&family->job);
    sbx_wake_all(&changed);
}

void family_note_process(struct family *family, DWORD pid)
{
    SBX_LOCKED(&mutex);
    add_member(family, pid);
    struct member *member = find_member(family, pid);
    if (member)
        image_of(member);
}

void family_note_problem(struct family *family, DWORD pid, json_t *problem)
{
    SBX_LOCKED(&mutex);
    struct member stranger = {family, pid};
    struct member *member = find_member(family, pid);
    add_problem(member ? member : &stranger, problem);
    json_decref(stranger.crash);
}

void family_note_exception(struct family *family, DWORD pid, json_t *exception)
{
    SBX_LOCKED(&mutex);
    struct member *member = find_member(family, pid);
    json_decref(member ? member->exception : exception);
    if (member)
        member->exception = exception;
}

static void read_port(void *unused)
{
    (void)unused;
    DWORD message = 0;
    ULONG_PTR key = 0;
    OVERLAPPED *value = NULL;
    while (GetQueuedCompletionStatus(port, &message, &key, &value, INFINITE)) {
        SBX_LOCKED(&mutex);
        if (message == JOB_OBJECT_MSG_NEW_PROCESS)
            add_member((struct family *)key, (DWORD)(ULONG_PTR)value);
        else if (message == JOB_OBJECT_MSG_ABNORMAL_EXIT_PROCESS)
            note_abnormal_exit((struct family *)key, (DWORD)(ULONG_PTR)value);
        else if (message == MEMBER_EXITED)
            note_exit((struct member *)key);
    }
}

int family_init(struct sbx_error *err)
{
    /* Programs inherit this. A missing DLL then ends one, where it would wait behind a dialog. */
    SetErrorMode(SEM_FAILCRITICALERRORS);
    problems = json_array();
    port = CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, 1);
    return port ? sbx_thread_start(read_port, NULL, NULL, err) : sbx_fail_os(err, "create a port");
}

static int create_job(struct family *family, struct sbx_error *err)
{
    JOBOBJECT_ASSOCIATE_COMPLETION_PORT association = {family, port};
    if (!(family->job = CreateJobObjectW(NULL, NULL)) ||
        !SetInformationJobObject(family->job, JobObjectAssociateCompletionPortInformation,
                                 &association, sizeof association))
        return sbx_fail_os(err, "create a job");
    return 0;
}

/* A launcher may ask that its child leave the job, and fails if it cannot. So it gets an inner job
 * to leave, and the child stays in the family's. */
static bool join_job(const struct family *family, HANDLE process)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_BREAKAWAY_OK};
    SBX_AUTO_HANDLE HANDLE inner = CreateJobObjectW(NULL, NULL);
    return inner &&
           SetInformationJobObject(inner, JobObjectExtendedLimitInformation, &limits,
                                   sizeof limits) &&
           AssignProcessToJobObject(family->job, process) &&
           AssignProcessToJobObject(inner, process);
}

struct start {
    struct family *family;
    struct sbx_process_options options;
    struct sbx_error *err;
    int status;
    HANDLE done;
};

static int create_root(struct start *start)
{
    struct family *family = start->family;
    PROCESS_INFORMATION created;
    if (!sbx_create_process(&start->options, &created)) {
        sbx_fail_os(start->err, "start %s", start->options.program);
        start->err->code = SBX_DENIED;
        return -1;
    }
    SBX_AUTO_HANDLE HANDLE process = created.hProcess;
    SBX_AUTO_HANDLE HANDLE thread = created.hThread;
    if (!process) { /* Wine hands what is not a Windows program to Linux */
        return sbx_fail(start->err, SBX_DENIED, "%s is not a Windows program",
                        start->options.program);
    }
    SBX_LOCKED(&mutex);
    if (!join_job(family, process)) {
        sbx_fail_os(start->err, "follow %s", start->options.program);
        TerminateProcess(process, KILLED_STATUS);
        return -1;
    }
    family->root = created.dwProcessId;
    add_member(family, family->root);
    family->next = families;
    families = family;
    ResumeThread(thread);
    return 0;
}

/* Only the thread that created a process gets its debug events. */
static void start_and_debug(void *pointer)
{
    struct start *start = pointer;
    struct family *family = start->family;
    int status = start->status = create_root(start);
    SetEvent(start->done);
    if (status == 0)
        debugger_run(family);
}

int family_start(const struct command *command, HANDLE standard[3], bool debug,
                 struct output **outputs, struct family **out, struct sbx_error *err)
{
    SBX_AUTO_FREE struct family *family = calloc(1, sizeof *family);
    SBX_AUTO_HANDLE HANDLE done = CreateEventW(NULL, TRUE, FALSE, NULL);
    if (!family || !done)
        return sbx_fail_memory(err);
    *family = (struct family){
        .debugged = debug,
        .outputs = {outputs ? outputs[0] : NULL, outputs ? outputs[1] : NULL},
        .crashes = json_array(),
    };
    struct start start = {
        .family = family,
        .options = {command->program,
                    command->line,
                    command->folder,
                    command->environment,
                    {standard[0], standard[1], standard[2]},
                    CREATE_SUSPENDED | (command->console ? 0 : CREATE_NO_WINDOW) |
                        (debug ? DEBUG_PROCESS : 0),
                    command->console},
        .err = err,
        .status = create_job(family, err),
        .done = done,
    };
    if (!debug)
        crash_log_follow();
    if (start.status == 0 && !debug)
        start.status = create_root(&start);
    else if (start.status == 0 && sbx_thread_start(start_and_debug, &start, NULL, err) == 0)
        WaitForSingleObject(done, INFINITE);
    else
        start.status = -1;
    if (start.status < 0) {
        sbx_close_handle(&family->job);
        json_decref(family->crashes);
        return -1;
    }
    *out = SBX_TAKE(family);
    return 0;
}

int family_find(const json_t *params, struct family **out, struct sbx_error *err)
{
    int64_t pid = sbx_json_int(params, "pid", 0);
    SBX_LOCKED(&mutex);
    for (struct family *family = families; family && pid == (DWORD)pid; family = family->next) {
        if (find_member(family, (DWORD)pid)) {
            *out = family;
            return 0;
        }
    }
    sbx_fail(err, SBX_NOT_FOUND, "sbx started no process %lld in this sandbox", (long long)pid);
    return sbx_hint(err, "`sbx launch` prints the id, and `sbx windows` lists those with a window");
}

DWORD family_root(const struct family *family)
{
    return family->root;
}

struct output *family_output(const struct family *family, int index)
{
    return family->outputs[index];
}

bool family_has(const struct family *family, DWORD pid)
{
    SBX_LOCKED(&mutex);
    struct member *member = find_member(family, pid);
    return member && member->running && !is_helper(member);
}

void family_kill(struct family *family)
{
    SBX_LOCKED(&mutex);
    if (family->job)
        TerminateJobObject(family->job, KILLED_STATUS);
}

static void wake(void *unused)
{
    (void)unused;
    SBX_LOCKED(&mutex);
    sbx_wake_all(&changed);
}

unsigned family_wait(struct family *family, unsigned changes, int64_t deadline,
                     struct sbx_cancel *cancel)
{
    struct sbx_cancel_watch watch = {wake};
    sbx_cancel_watch(cancel, &watch);
    sbx_lock(&mutex);
    while (!(changes_so_far(family) & changes) && sbx_cancel_check(cancel, NULL) == 0 &&
           sbx_wait(&changed, &mutex, deadline))
        continue;
    changes &= changes_so_far(family);
    sbx_unlock(&mutex);
    sbx_cancel_unwatch(cancel, &watch);
    return changes;
}

/* A child that outlived the root and then failed. Nobody else is left to hear of that. */
static DWORD failed_heir(const struct family *family)
{
    const struct member *root = find_member(family, family->root);
    for (struct member *member = family->members; root && member; member = member->next)
        if (!root->running && !member->running && member->exit_code && !is_helper(member) &&
            member->parent == root->pid && CompareFileTime(&member->exited, &root->exited) > 0)
            return member->pid;
    return 0;
}

json_t *family_describe(const struct family *family, DWORD pid)
{
    SBX_LOCKED(&mutex);
    struct member *asked = find_member(family, pid);
    json_t *state = asked ? describe_member(asked) : json_object();
    json_t *processes = json_array();
    for (struct member *member = family->members; member; member = member->next)
        if (!is_helper(member) && (member->running || json_array_size(processes) < MOST_DESCRIBED))
            json_array_insert_new(processes, 0, describe_member(member));
    sbx_json_set_bool(state, "ended", changes_so_far(family) & FAMILY_ENDED);
    sbx_json_set_int(state, "last_to_exit", family->last_to_exit);
    sbx_json_set_int(state, "failed_heir", failed_heir(family));
    json_object_set_new(state, "crashes", json_deep_copy(family->crashes));
    json_object_set_new(state, "processes", processes);
    return state;
}

json_t *family_problems(void)
{
    SBX_LOCKED(&mutex);
    for (struct family *family = families; family; family = family->next)
        for (struct member *member = family->members; member; member = member->next)
            notice_reporter(member);
    return json_deep_copy(problems);
}

json_t *family_exceptions(void)
{
    SBX_LOCKED(&mutex);
    json_t *exceptions = json_array();
    for (struct family *family = families; family; family = family->next) {
        for (struct member *member = family->members; member; member = member->next) {
            if (!member->exception || json_array_size(exceptions) >= MOST_DESCRIBED)
                continue;
            json_t *copy = json_deep_copy(member->exception);
            sbx_json_set_int(copy, "pid", member->pid);
            sbx_json_set_text(copy, "process", sbx_winpath_name(image_of(member)));
            json_array_append_new(exceptions, copy);
        }
    }
    return exceptions;
}
