#include "analysis/verdict.h"

#include "analysis/missing.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/winpath.h"
#include "wire/powershell.h"

struct trial {
    const struct sbx_observation *seen;
    json_t *result;
    json_t *problems; /* the app's own */
    json_t *crashes;
    json_t *missing;
    const char *lacked_here;
};

static const char real_windows[] = "test it on real Windows";

/* Returns true, so that a rule can end with it. */
SBX_PRINTF(5, 6)
static bool decide(struct trial *trial, const char *verdict, const char *cause, const char *hint,
                   const char *reason, ...)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    va_list args;
    va_start(args, reason);
    sbx_buf_vprintf(&text, reason, args);
    va_end(args);
    sbx_json_set_text(trial->result, "verdict", verdict);
    sbx_json_set_text(trial->result, "cause", cause);
    sbx_json_set_text(trial->result, "reason", sbx_buf_text(&text));
    sbx_json_set_text(trial->result, "hint", hint);
    return true;
}

static const json_t *first_with(const json_t *list, const char *key, const char *value)
{
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(list, index, item)
        if (sbx_equal(sbx_json_string(item, key), value))
            return item;
    return NULL;
}

static const json_t *with_pid(const json_t *list, int64_t pid)
{
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(list, index, item)
        if (sbx_json_int(item, "pid", 0) == pid)
            return item;
    return NULL;
}

static const json_t *find_process(const json_t *state, int64_t pid)
{
    return with_pid(json_object_get(state, "processes"), pid);
}

static const char *name_of(const struct trial *trial, const json_t *process)
{
    const char *name = sbx_winpath_name(sbx_json_text(process, "image"));
    bool is_root = sbx_json_int(process, "pid", 0) == sbx_json_int(trial->seen->state, "pid", 0);
    return is_root ? trial->seen->name : *name ? name : "a child process";
}

static bool ran(const json_t *processes, const char *image)
{
    size_t index = 0;
    const json_t *process = NULL;
    json_array_foreach(processes, index, process)
        if (sbx_equal_any_case(sbx_json_string(process, "image"), image))
            return true;
    return false;
}

const char *sbx_find_stub(const struct sbx_backend *backend, const json_t *processes)
{
    /* Where the user has added PowerShell, its alias stands in the stub's place. */
    bool has_powershell = ran(processes, SBX_PWSH_PROGRAM);
    size_t index = 0;
    const json_t *process = NULL;
    json_array_foreach(processes, index, process) {
        const char *image = sbx_json_text(process, "image");
        if (sbx_matches_one_of(image, backend->stub_programs) &&
            !(has_powershell && sbx_equal_any_case(sbx_winpath_name(image), "powershell.exe")))
            return sbx_winpath_name(image);
    }
    return NULL;
}

static json_t *crashes_among(const json_t *state, const json_t *problems)
{
    SBX_AUTO_JSON json_t *known = json_deep_copy(json_object_get(state, "crashes"));
    json_t *crashes = json_array();
    json_array_extend(crashes, known);
    size_t index = 0;
    const json_t *problem = NULL;
    json_array_foreach(problems, index, problem) {
        int64_t pid = sbx_json_int(problem, "pid", 0);
        if (!sbx_equal(sbx_json_string(problem, "kind"), "crash"))
            continue;
        json_t *same = (json_t *)with_pid(crashes, pid);
        if (same && !sbx_json_string(same, "module") && sbx_json_string(problem, "process"))
            json_object_update_new(same, json_deep_copy(problem)); /* with what a log has added */
        if (same)
            continue;
        const char *image = sbx_json_string(find_process(state, pid), "image");
        json_t *crash = json_deep_copy(problem);
        if (!sbx_json_string(crash, "process"))
            sbx_json_set_text(crash, "process", image ? sbx_winpath_name(image) : "a process");
        json_array_append_new(crashes, crash);
    }
    return crashes;
}

json_t *sbx_find_crashes(const json_t *state, const json_t *problems)
{
    SBX_AUTO_JSON json_t *own = json_array();
    size_t index = 0;
    json_t *problem = NULL;
    json_array_foreach(problems, index, problem)
        if (find_process(state, sbx_json_int(problem, "pid", 0)))
            json_array_append(own, problem);
    return crashes_among(state, own);
}

bool sbx_may_hide_a_death(int64_t exit_code)
{
    return exit_code == 0 || exit_code == 1;
}

static bool may_have_died(const json_t *processes, const char *start_of_name)
{
    size_t index = 0;
    const json_t *process = NULL;
    json_array_foreach(processes, index, process)
        if (sbx_may_hide_a_death(sbx_json_int(process, "exit_code", -1)) &&
            sbx_starts_with_any_case(sbx_winpath_name(sbx_json_text(process, "image")),
                                     start_of_name))
            return true;
    return false;
}

const json_t *sbx_find_kill(const json_t *processes, const json_t *problems, int64_t since)
{
    size_t index = 0;
    const json_t *problem = NULL;
    json_array_foreach(problems, index, problem)
        if (sbx_equal(sbx_json_string(problem, "kind"), "killed") &&
            sbx_json_int(problem, "at", 0) >= since &&
            may_have_died(processes, sbx_json_text(problem, "name")))
            return problem;
    return NULL;
}

void sbx_buf_add_crash(struct sbx_buf *buf, const json_t *crash)
{
    sbx_buf_printf(buf, "%s (%s)", sbx_json_text(crash, "name"), sbx_json_text(crash, "code"));
    if (sbx_json_string(crash, "module"))
        sbx_buf_printf(buf, " in %s at offset %s", sbx_json_text(crash, "module"),
                       sbx_json_text(crash, "offset"));
    if (*sbx_json_text(crash, "exception"))
        sbx_buf_printf(buf, ": %s", sbx_json_text(crash, "exception"));
}

/* The rules, in the order in which they are tried. Each returns whether it decided. */

static bool lacks_dependency(struct trial *trial)
{
    const json_t *first = json_array_get(trial->missing, 0);
    if (!first)
        return false;
    SBX_AUTO_BUF struct sbx_buf names = {0};
    for (size_t i = 0; i < json_array_size(trial->missing) && i < 5; i++)
        sbx_buf_add_item(&names, ", ", sbx_json_text(json_array_get(trial->missing, i), "name"));
    const char *provider = sbx_json_string(first, "provided_by");
    SBX_AUTO_FREE char *hint =
        provider
            ? sbx_format("it comes with %s: ship it with the app, or install that with --provision",
                         provider)
            : sbx_copy("put the right build of it beside the program, and run the whole folder");
    return decide(trial, "fail", "missing_dependency", hint,
                  "%s needs %s, which a clean Windows lacks", trial->seen->name,
                  sbx_buf_text(&names));
}

static bool backend_lacks_something(struct trial *trial)
{
    const struct sbx_observation *seen = trial->seen;
    const json_t *runtime = first_with(trial->problems, "kind", "runtime");
    const json_t *function = first_with(trial->problems, "kind", "unimplemented");
    bool needs_framework = sbx_equal(sbx_json_string(seen->deps, "dotnet"), "framework") &&
                           !seen->backend->has_dotnet_framework && !seen->provisioned;
    const char *lacked = trial->lacked_here ? trial->lacked_here
                         : needs_framework  ? ".NET Framework"
                         : runtime          ? sbx_json_text(runtime, "name")
                         : function         ? sbx_json_text(function, "name")
                         : first_with(trial->crashes, "code", "0x80000100") ? "a function"
                                                                            : NULL;
    return lacked && decide(trial, "inconclusive", "backend_limit", real_windows,
                            "%s needs %s, which Windows has but the %s backend lacks", seen->name,
                            lacked, seen->backend->name);
}

static bool crashed(struct trial *trial)
{
    const json_t *crash = json_array_get(trial->crashes, 0);
    if (!crash)
        return false;
    int64_t pid = sbx_json_int(crash, "pid", 0);
    const json_t *process = find_process(trial->seen->state, pid);
    bool in_child = process && pid != sbx_json_int(trial->seen->state, "pid", 0);
    SBX_AUTO_BUF struct sbx_buf what = {0};
    sbx_buf_add_crash(&what, crash);
    return decide(
        trial, "fail",
        sbx_equal(sbx_json_string(crash, "code"), "0xC00000FD") ? "stack_overflow" : "crash", NULL,
        "%s%s crashed: %s", process ? name_of(trial, process) : sbx_json_text(crash, "process"),
        in_child ? ", a child of the app," : "", sbx_buf_text(&what));
}

static bool was_closed_as_hung(struct trial *trial)
{
    const json_t *hang = first_with(trial->problems, "kind", "hang");
    return hang && decide(trial, "fail", "hang", NULL, "%s stopped responding, and was closed",
                          sbx_json_text(hang, "process"));
}

static bool was_killed(struct trial *trial)
{
    const json_t *kill =
        sbx_find_kill(json_object_get(trial->seen->state, "processes"), trial->problems, 0);
    return kill && decide(trial, "inconclusive", "killed", "see whether the host ran out of memory",
                          "the host's signal %d killed %s", (int)sbx_json_int(kill, "signal", 0),
                          sbx_json_text(kill, "name"));
}

static bool did_not_load(struct trial *trial)
{
    size_t index = 0;
    const json_t *process = NULL;
    json_array_foreach(json_object_get(trial->seen->state, "processes"), index, process) {
        int64_t code = sbx_json_int(process, "exit_code", 0);
        if (sbx_is_loader_failure(code))
            return decide(
                trial, "fail", "load_failure", "`sbx deps` lists the DLLs that it needs",
                "%s could not start: a DLL is missing, unfit or failed to load (0x%08llX)",
                name_of(trial, process), (unsigned long long)code);
    }
    return false;
}

static bool ran_stub(struct trial *trial)
{
    const struct sbx_observation *seen = trial->seen;
    const char *stub = sbx_find_stub(seen->backend, json_object_get(seen->state, "processes"));
    if (!stub)
        stub = seen->test_stub;
    return stub &&
           decide(trial, "inconclusive", "backend_limit",
                  sbx_equal_any_case(stub, "powershell.exe") ? "run `sbx runtime add powershell`"
                                                             : real_windows,
                  "%s ran, but on the %s backend it is a stub that does nothing", stub,
                  seen->backend->name);
}

static bool shows_runtime_error(struct trial *trial)
{
    static const char *const titles[] = {"* C++ Runtime Library", "*Assertion failed*", NULL};
    size_t index = 0;
    const json_t *window = NULL;
    json_array_foreach(json_object_get(trial->seen->state, "windows"), index, window)
        if (sbx_equal(sbx_json_string(window, "class"), "#32770") &&
            sbx_matches_one_of(sbx_json_string(window, "title"), titles))
            return decide(trial, "fail", "crash", "the screenshot shows its message",
                          "%s stopped with the C runtime's error box \"%s\"", trial->seen->name,
                          sbx_json_text(window, "title"));
    return false;
}

const json_t *sbx_deciding_process(const json_t *state)
{
    const json_t *heir = find_process(state, sbx_json_int(state, "failed_heir", 0));
    if (!heir && sbx_json_bool(state, "ended"))
        heir = find_process(state, sbx_json_int(state, "last_to_exit", 0));
    return heir && sbx_json_int(state, "exit_code", 0) == 0 ? heir : state;
}

static bool exited_with_error(struct trial *trial)
{
    const json_t *process = sbx_deciding_process(trial->seen->state);
    long long code = sbx_json_int(process, "exit_code", 0);
    SBX_AUTO_FREE char *shown = sbx_format(code > 0xFFFF ? "0x%08llX" : "%lld", code);
    const char *hint = code == 3 ? "that is also how abort() and a failed assert() end" : NULL;
    return code && decide(trial, "fail", "exit_code", hint, "%s exited with code %s",
                          name_of(trial, process), shown);
}

static bool hung(struct trial *trial)
{
    const json_t *window = trial->seen->hung;
    return window &&
           decide(trial, "fail", "hang", NULL, "the window \"%s\" is hung: it stopped responding",
                  sbx_json_text(window, "title"));
}

static bool timed_out(struct trial *trial)
{
    const struct sbx_observation *seen = trial->seen;
    if (!seen->timed_out)
        return false;
    if (seen->lost_window)
        return decide(trial, "fail", "no_window", "raise --timeout if it is just slow",
                      "%s closed its window, and then neither exited nor showed another within %s",
                      seen->name, sbx_duration_text(seen->timeout).text);
    if (!seen->console)
        return decide(trial, "fail", "no_window", "raise --timeout if it is just slow",
                      "%s showed no window within %s", seen->name,
                      sbx_duration_text(seen->timeout).text);
    bool has_window = json_array_size(json_object_get(seen->state, "windows"));
    return decide(trial, "fail", "timeout",
                  has_window ? "it shows a window: --no-console judges it by that"
                             : "raise --timeout if it is just slow",
                  "%s timed out: it did not exit within %s", seen->name,
                  sbx_duration_text(seen->timeout).text);
}

static bool exited_early(struct trial *trial)
{
    const struct sbx_observation *seen = trial->seen;
    if (seen->console || seen->test || !sbx_json_bool(seen->state, "ended"))
        return false;
    return decide(trial, "fail", "early_exit", "pass --console if it is meant to exit by itself",
                  "%s exited with code 0 %s", name_of(trial, sbx_deciding_process(seen->state)),
                  seen->showed_window || seen->lost_window ? "before --wait was over"
                                                           : "without showing a window");
}

static bool was_tested(struct trial *trial)
{
    const struct sbx_observation *seen = trial->seen;
    if (seen->test_failure)
        return decide(trial, "fail", "test", seen->test_advice, "%s", seen->test_failure);
    return seen->test &&
           decide(trial, "pass", "test", NULL, "%s passed %s", seen->name, seen->test);
}

static void note_survivors(struct trial *trial)
{
    SBX_AUTO_BUF struct sbx_buf names = {0};
    size_t index = 0;
    const json_t *process = NULL;
    json_array_foreach(json_object_get(trial->seen->state, "processes"), index, process)
        if (sbx_json_bool(process, "running") && names.size < 200)
            sbx_buf_add_item(&names, ", ", name_of(trial, process));
    if (names.size)
        sbx_json_append(
            trial->result, "notes",
            sbx_json_format("It left %s running; a longer --wait follows that for longer.",
                            names.data));
}

/* A pass needs evidence of its own: the absence of faults is not enough. */
static bool met_its_bar(struct trial *trial)
{
    const struct sbx_observation *seen = trial->seen;
    if (seen->console && sbx_json_int(seen->state, "exit_code", -1) == 0) {
        note_survivors(trial);
        return decide(trial, "pass", "exit_code", NULL, "%s exited with code 0", seen->name);
    }
    if (seen->console || !seen->showed_window ||
        !json_is_false(json_object_get(seen->state, "ended")))
        return false;
    if (json_array_size(json_object_get(seen->state, "windows")) == 0)
        sbx_json_append(trial->result, "notes", json_string("At the end it showed no window."));
    SBX_AUTO_FREE char *survival =
        sbx_format(" and was still running %s later", sbx_duration_text(seen->wait).text);
    return decide(trial, "pass", "window", NULL, "%s showed a responsive window%s", seen->name,
                  seen->wait && survival ? survival : "");
}

static bool (*const rules[])(struct trial *trial) = {
    lacks_dependency,  backend_lacks_something,
    crashed,           was_closed_as_hung,
    was_killed,        did_not_load,
    ran_stub,          shows_runtime_error,
    exited_with_error, hung,
    timed_out,         exited_early,
    was_tested,        met_its_bar,
};

/* One that names no process may be the app's, and what a test starts is under test too. */
static json_t *problems_of_app(const struct sbx_observation *seen)
{
    json_t *own = json_array();
    size_t index = 0;
    json_t *problem = NULL;
    json_array_foreach(seen->problems, index, problem) {
        int64_t pid = sbx_json_int(problem, "pid", 0);
        if (!pid || seen->test || find_process(seen->state, pid))
            json_array_append(own, problem);
    }
    return own;
}

void sbx_judge(const struct sbx_observation *seen, json_t *result)
{
    SBX_AUTO_JSON json_t *problems = problems_of_app(seen);
    struct trial trial = {seen, result, problems, crashes_among(seen->state, problems)};
    trial.missing =
        sbx_find_missing(seen, problems, json_object_get(result, "notes"), &trial.lacked_here);

    bool decided = false;
    for (size_t i = 0; i < SBX_COUNT(rules) && !decided; i++)
        decided = rules[i](&trial);
    if (!decided)
        decide(&trial, "inconclusive", "unknown", "run it again",
               "the guest did not say how %s fared", seen->name);
    json_object_set_new(result, "crashes", trial.crashes);
    json_object_set_new(result, "missing", trial.missing);
}
