/* Through wsb.exe. We choose the sandbox's id, so it is on record before the sandbox exists. */
#include "backend/wsb/win32/route.h"
#include "base/clock.h"
#include "base/debug.h"
#include "base/text.h"
#include "base/winpath.h"
#include "wire/mailbox_boot.h"

enum {
    LONGEST_OUTPUT = 1 << 16,
    TICK_MS = 100,
    RETRY_MS = 500,
    QUERY_TIMEOUT_MS = 30000,
    IN_USE_PATIENCE_MS = 60000,
    APPEARANCE_PATIENCE_MS = 45000,
    START_GRACE_MS = 20000,
    STOP_TIMEOUT_MS = 90000,
    LINGER_MS = 30000,
};

struct command {
    const char *program;
    const char *const *words;
    int64_t deadline;
    const struct sbx_cancel *cancel;
    int64_t grace;               /* how long it may go on after a cancellation */
    struct sbx_wsb_start *start; /* to show progress for, or NULL */
};

/* Takes what is there, and does not wait for the end: something that wsb.exe started may keep the
 * pipe open. */
static void drain(HANDLE pipe, struct sbx_buf *out)
{
    SBX_AUTO_HANDLE HANDLE done = CreateEventW(NULL, TRUE, FALSE, NULL);
    char chunk[4096];
    DWORD count = 0;
    while (out->size < LONGEST_OUTPUT && PeekNamedPipe(pipe, NULL, 0, NULL, &count, NULL) &&
           count) {
        OVERLAPPED state = {.hEvent = done};
        if ((!ReadFile(pipe, chunk, sizeof chunk, NULL, &state) &&
             GetLastError() != ERROR_IO_PENDING) ||
            !GetOverlappedResult(pipe, &state, &count, TRUE))
            return;
        sbx_buf_add(out, chunk, count);
    }
}

static int spawn(const struct command *command, HANDLE *output, HANDLE *errors, HANDLE *process,
                 struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf line = {0};
    sbx_buf_add_argument(&line, command->program);
    for (const char *const *word = command->words; *word; word++)
        sbx_buf_add_argument(&line, *word);
    sbx_debug(SBX_DEBUG_VERBOSE, "%s", sbx_buf_text(&line));
    SBX_AUTO_HANDLE HANDLE input = sbx_open_null_device();
    SBX_AUTO_HANDLE HANDLE their_output = NULL;
    SBX_AUTO_HANDLE HANDLE their_errors = NULL;
    if (sbx_create_pipe(PIPE_ACCESS_INBOUND, output, &their_output, err) < 0 ||
        sbx_create_pipe(PIPE_ACCESS_INBOUND, errors, &their_errors, err) < 0)
        return -1;
    struct sbx_process_options options = {
        .program = command->program,
        .command_line = sbx_buf_text(&line),
        .standard = {input, their_output, their_errors},
        .flags = CREATE_NO_WINDOW,
    };
    PROCESS_INFORMATION started;
    if (!sbx_create_process(&options, &started)) {
        sbx_fail_os(err, "start %s", command->program);
        return sbx_hint(err, "run `sbx doctor`");
    }
    CloseHandle(started.hThread);
    *process = started.hProcess;
    return 0;
}

/* Fails only if wsb.exe did not run to its end. */
static int run(struct command command, struct sbx_wsb_outcome *outcome, struct sbx_error *err)
{
    SBX_AUTO_HANDLE HANDLE output = NULL;
    SBX_AUTO_HANDLE HANDLE errors = NULL;
    SBX_AUTO_HANDLE HANDLE process = NULL;
    sbx_wsb_outcome_free(outcome);
    if (spawn(&command, &output, &errors, &process, err) < 0)
        return -1;
    while (WaitForSingleObject(process, TICK_MS) == WAIT_TIMEOUT) {
        drain(output, &outcome->output);
        drain(errors, &outcome->errors);
        if (command.start)
            command.start->boot->progress(command.start->boot->context, command.start->doing);
        if (sbx_cancel_check(command.cancel, NULL) < 0)
            command.deadline = SBX_MIN(command.deadline, sbx_deadline_in(command.grace));
        if (sbx_now() < command.deadline)
            continue;
        TerminateProcess(process, 1);
        if (sbx_cancel_check(command.cancel, err) < 0)
            return -1;
        sbx_fail(err, SBX_TIMEOUT, "`wsb %s` did not end in time", command.words[0]);
        return sbx_hint(err, "the first boot after a Windows update is slow: try again, or raise "
                             "windows_sandbox.boot_timeout");
    }
    drain(output, &outcome->output);
    drain(errors, &outcome->errors);
    DWORD code = 1;
    GetExitCodeProcess(process, &code);
    outcome->exit_code = code;
    return 0;
}

int sbx_wsb_try_program(const char *program, struct sbx_error *err)
{
    SBX_AUTO_WSB_OUTCOME struct sbx_wsb_outcome outcome = {0};
    struct command command = {program, SBX_LIST("--version"), sbx_deadline_in(QUERY_TIMEOUT_MS)};
    if (run(command, &outcome, err) < 0)
        return -1;
    return sbx_wsb_failure(&outcome) ? sbx_wsb_fail(&outcome, "give its version", err) : 0;
}

static int list(const char *program, const struct sbx_cancel *cancel, json_t **ids,
                struct sbx_error *err)
{
    SBX_AUTO_WSB_OUTCOME struct sbx_wsb_outcome outcome = {0};
    struct command command = {program, SBX_LIST("list", "--raw"), sbx_deadline_in(QUERY_TIMEOUT_MS),
                              cancel};
    return run(command, &outcome, err) < 0 ? -1 : sbx_wsb_listed_ids(&outcome, ids, err);
}

/* 1, 0, or -1 if it cannot be told. */
static int is_listed(const struct sbx_wsb_claim *claim, const struct sbx_cancel *cancel,
                     struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *ids = NULL;
    if (list(sbx_json_text(claim->record, "program"), cancel, &ids, err) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(ids); i++)
        if (sbx_equal_any_case(json_string_value(json_array_get(ids, i)),
                               sbx_json_string(claim->record, "id")))
            return 1;
    return 0;
}

static int check_none_runs(const char *program, const struct sbx_cancel *cancel,
                           struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *ids = NULL;
    if (list(program, cancel, &ids, err) < 0)
        return -1;
    const char *id = json_string_value(json_array_get(ids, 0));
    if (!id)
        return 0;
    sbx_fail(
        err, SBX_CONFLICT,
        "Windows runs one sandbox at a time, and one that sbx did not start is running (%.40s)",
        id);
    return sbx_hint(err, "close its window or run `wsb stop --id %.40s`; or add --queue to wait",
                    id);
}

/* A start can report a missing file and make the machine all the same. */
static bool appears_anyway(struct sbx_wsb_start *start)
{
    int64_t deadline = sbx_deadline_in(APPEARANCE_PATIENCE_MS);
    while (is_listed(start->claim, start->boot->cancel, NULL) != 1)
        if (sbx_now() >= deadline || sbx_wsb_pause(start, RETRY_MS, NULL) < 0)
            return false;
    return true;
}

static int make_machine(struct sbx_wsb_start *start, const char *id, struct sbx_error *err)
{
    /* Killing `wsb start` does not stop the machine from coming, so it is let finish. */
    struct command command = {
        start->program,  SBX_LIST("start", "--id", id, "--config", start->configuration, "--raw"),
        start->deadline, start->boot->cancel,
        START_GRACE_MS,  start};
    SBX_AUTO_WSB_OUTCOME struct sbx_wsb_outcome outcome = {0};
    int64_t last_try = sbx_deadline_in(IN_USE_PATIENCE_MS);
    for (;;) {
        if (run(command, &outcome, err) < 0) {
            start->claim->may_yet_appear = true;
            return -1;
        }
        uint32_t failure = sbx_wsb_failure(&outcome);
        if (!failure || (failure == SBX_WSB_NOT_FOUND && appears_anyway(start)))
            return sbx_cancel_check(start->boot->cancel, err);
        bool may_pass = (failure == SBX_WSB_IN_USE && sbx_now() < last_try) ||
                        (failure == SBX_WSB_ALREADY_RUNNING && start->boot->spec->queue);
        if (!may_pass || sbx_wsb_pause(start, RETRY_MS, NULL) < 0)
            return sbx_cancel_check(start->boot->cancel, err) < 0
                       ? -1
                       : sbx_wsb_fail(&outcome, "start", err);
    }
}

/* The guest needs the user's desktop, which exists only some time after a viewer has connected. */
static int start_guest(struct sbx_wsb_start *start, const char *id, struct sbx_error *err)
{
    const char *guest = SBX_BOOT_COMMAND;
    struct command command = {
        start->program,
        SBX_LIST("exec", "--id", id, "--command", guest, "--run-as", "ExistingLogin", "--raw"),
        start->deadline,
        start->boot->cancel,
        0,
        start};
    SBX_AUTO_WSB_OUTCOME struct sbx_wsb_outcome outcome = {0};
    for (;;) {
        if (run(command, &outcome, err) < 0)
            return -1;
        /* The second: the shared folder is not there yet. */
        uint32_t failure = sbx_wsb_failure(&outcome);
        if (failure != SBX_WSB_NO_LOGON && failure != SBX_WSB_NOT_FOUND)
            break;
        if (sbx_wsb_pause(start, RETRY_MS, err) < 0)
            return sbx_now() >= start->deadline ? sbx_wsb_fail(&outcome, "run sbx's guest", err)
                                                : -1;
    }
    uint32_t code = 0;
    if (sbx_wsb_guest_exit_code(&outcome, &code, err) < 0)
        return -1;
    if (code == 0)
        return 0;
    sbx_fail(err, SBX_INTERNAL, "sbx's guest could not install itself in the sandbox (0x%08X)",
             (unsigned)code);
    return sbx_hint(err, "check that no policy blocks unsigned programs in Windows Sandbox");
}

static int start_sandbox(struct sbx_wsb_start *start, struct sbx_error *err)
{
    const char *id = sbx_json_text(start->claim->record, "id");
    if (make_machine(start, id, err) < 0 ||
        sbx_wsb_launch(start->claim, SBX_LIST(start->program, "connect", "--id", id, "--raw"),
                       &start->launcher, err) < 0)
        return -1;
    start->doing = "waiting for the sandbox's user to log on";
    return start_guest(start, id, err);
}

static bool has_ended(const struct sbx_wsb_claim *claim, const struct sbx_cancel *cancel)
{
    return is_listed(claim, cancel, NULL) == 0;
}

/* What `stop` says of an id that it does not know is undocumented, so only `list` is believed. */
static int stop_sandbox(struct sbx_wsb_claim *claim, struct sbx_error *err)
{
    const char *id = sbx_json_text(claim->record, "id");
    struct command command = {sbx_json_text(claim->record, "program"),
                              SBX_LIST("stop", "--id", id, "--raw"),
                              sbx_deadline_in(STOP_TIMEOUT_MS)};
    SBX_AUTO_WSB_OUTCOME struct sbx_wsb_outcome outcome = {0};
    for (;;) {
        int listed = run(command, &outcome, err) < 0 ? -1 : is_listed(claim, NULL, err);
        if (listed <= 0) /* a viewer can outlive its sandbox */
            return listed < 0 ? -1 : sbx_wsb_end_processes(claim, err);
        if (sbx_now() + QUERY_TIMEOUT_MS >= command.deadline) {
            sbx_fail(err, SBX_TIMEOUT, "Windows Sandbox %s will not stop", id);
            return sbx_hint(err, "run `wsb stop --id %s`, or restart Windows", id);
        }
        sbx_sleep(RETRY_MS);
    }
}

const struct sbx_wsb_route sbx_wsb_by_commands = {
    .linger_ms = LINGER_MS,
    .if_guest_is_silent = "run `sbx doctor`, or raise windows_sandbox.boot_timeout",
    .check_none_runs = check_none_runs,
    .start = start_sandbox,
    .has_ended = has_ended,
    .stop = stop_sandbox,
};
