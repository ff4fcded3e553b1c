/* Whether an account of a file can be relied on. */
#include "analysis/detonation.h"

#include <string.h>

#include "analysis/installer.h"
#include "analysis/script_errors.h"
#include "analysis/verdict.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/winpath.h"

enum {
    LONGEST_QUOTE = 200,
};

static const char real_windows[] = "detonate it on real Windows, with the windows-sandbox backend";
static const char add_powershell[] = "run `sbx runtime add powershell`";

json_t *sbx_detonation_caveats(const struct sbx_backend *backend)
{
    json_t *caveats = json_pack(
        "[s, s]",
        "An absence of findings does not make a file safe: it may wait for longer, for a click or "
        "for a server.",
        "A program can notice that it is being observed, and can fool the observer.");
    if (backend->is_elsewhere) {
        json_array_append_new(
            caveats, json_string("The boundary is a pod: unless its RuntimeClass makes a VM, the "
                                 "file ran on the node's own kernel."));
        json_array_append_new(
            caveats,
            json_string("A pod's packets are not watched: lookups and connections come from "
                        "Wine's trace, which can be dodged, and tells neither a datagram's address "
                        "nor what was blocked."));
    } else if (!sbx_equal(backend->isolation, "microvm")) {
        json_array_append_new(
            caveats, json_string("The boundary is a Linux namespace and not a VM: the file "
                                 "ran on this machine's own kernel."));
    }
    if (!backend->is_real_windows)
        json_array_append_new(caveats,
                              json_string("This was not Windows, where the file may do more."));
    return caveats;
}

/* Why the account may be incomplete. */
struct doubt {
    const char *cause;
    const char *hint;
    struct sbx_buf reason;
};

/* Returns true, so that a rule can end with it. */
SBX_PRINTF(4, 5)
static bool doubt_it(struct doubt *doubt, const char *cause, const char *hint, const char *reason,
                     ...)
{
    va_list args;
    va_start(args, reason);
    sbx_buf_vprintf(&doubt->reason, reason, args);
    va_end(args);
    doubt->cause = cause;
    doubt->hint = hint;
    return true;
}

static const char *try_elsewhere(const struct sbx_detonation *seen)
{
    return seen->backend->is_real_windows ? NULL : real_windows;
}

/* The rules, in the order in which they are tried. */

static bool has_gaps(const struct sbx_detonation *seen, json_t *result, struct doubt *doubt)
{
    (void)seen;
    const json_t *gaps = json_object_get(result, "gaps");
    return json_array_size(gaps) &&
           doubt_it(doubt, "not_recorded", "the report lists what is missing", "%s%s",
                    json_string_value(json_array_get(gaps, 0)),
                    json_array_size(gaps) > 1 ? ", and more" : "");
}

/* What would keep an app from passing `run`, other than its own choice of when and how to end. */
static bool could_not_run(const struct sbx_detonation *seen, json_t *result, struct doubt *doubt)
{
    static const char *const causes[] = {"backend_limit", "missing_dependency", "load_failure",
                                         "crash",         "stack_overflow",     "killed"};
    SBX_AUTO_JSON json_t *state = json_pack("{s:I, s:O, s:O*}", "pid", (json_int_t)seen->pid,
                                            "processes", json_object_get(result, "processes"),
                                            "crashes", json_object_get(seen->state, "crashes"));
    SBX_AUTO_JSON json_t *as_app = json_pack("{s:[]}", "notes");
    const char *name = sbx_winpath_name(seen->path);
    sbx_judge(&(struct sbx_observation){seen->backend, name, NULL, state, seen->problems}, as_app);
    json_object_set(result, "crashes", json_object_get(as_app, "crashes"));
    bool lacks_powershell = sbx_equal(sbx_json_string(as_app, "hint"), add_powershell);
    for (size_t i = 0; i < SBX_COUNT(causes); i++)
        if (sbx_equal(causes[i], sbx_json_string(as_app, "cause")))
            return doubt_it(doubt, causes[i],
                            lacks_powershell ? add_powershell : try_elsewhere(seen), "%s",
                            sbx_json_text(as_app, "reason"));
    return false;
}

static bool met_a_lack(const struct sbx_detonation *seen, json_t *result, struct doubt *doubt)
{
    const json_t *lack = json_array_get(json_object_get(result, "lacks"), 0);
    return lack && doubt_it(doubt, "backend_limit", try_elsewhere(seen), "%s %s",
                            sbx_json_text(lack, "process"), sbx_json_text(lack, "text"));
}

/* One that it names without a folder, or in Windows' own, may be a tool that Windows has. */
static bool missed_a_program(const struct sbx_detonation *seen, json_t *result, struct doubt *doubt)
{
    size_t index = 0;
    const json_t *start = NULL;
    json_array_foreach(json_object_get(result, "failed_starts"), index, start) {
        SBX_AUTO_FREE char *program = sbx_program_of(sbx_json_text(start, "command_line"));
        if (program && !seen->backend->is_real_windows &&
            (sbx_winpath_name(program) == program ||
             sbx_starts_with_any_case(program, "C:\\windows\\sys")))
            return doubt_it(doubt, "backend_limit", real_windows,
                            "it tried to start %s, which the %s backend lacks and Windows may have",
                            program, seen->backend->name);
    }
    return false;
}

static bool did_not_install(const struct sbx_detonation *seen, json_t *result, struct doubt *doubt)
{
    (void)result;
    long long code = sbx_json_int(seen->state, "exit_code", 0);
    return seen->failure_sign == SBX_INSTALLER_STATUS && code && !sbx_means_reboot(code) &&
           doubt_it(doubt, "exit_code", try_elsewhere(seen),
                    "it did not install: msiexec exited with code %lld", code);
}

static bool printed_an_error(const struct sbx_detonation *seen, json_t *result, struct doubt *doubt)
{
    /* How Wine's cmd and wmic say that they understand less than Windows' do. */
    static const char *const refusals[] = {"Syntax error", "Not Yet Implemented",
                                           "Command line not supported",
                                           "Error: Command not supported"};
    (void)result;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    const char *bytes = json_string_value(seen->error_output);
    for (size_t i = 0; i < json_string_length(seen->error_output); i++)
        if (bytes[i]) /* some write UTF-16, in the midst of others' bytes */
            sbx_buf_add_char(&text, bytes[i]);
    const char *all = sbx_buf_text(&text);
    SBX_AUTO_FREE char *lacked = seen->backend->is_real_windows ? NULL : sbx_lacked_command(all);
    if (lacked)
        return doubt_it(
            doubt, "backend_limit", real_windows,
            "it called %s, which PowerShell lacks on the %s backend and Windows may have", lacked,
            seen->backend->name);
    const char *error = seen->failure_sign == SBX_ERROR_OUTPUT ? all + strspn(all, " \r\n") : NULL;
    for (size_t i = 0; i < SBX_COUNT(refusals) && !error; i++)
        error = strstr(all, refusals[i]);
    if (!error || !*error || seen->backend->is_real_windows)
        return false;
    size_t length = sbx_utf8_whole(error, SBX_MIN(strcspn(error, "\r\n"), LONGEST_QUOTE));
    return doubt_it(doubt, "backend_limit", real_windows,
                    "it met an error, which may be something that the %s backend lacks: %.*s",
                    seen->backend->name, (int)length, error);
}

/* A script may have caught its error, or printed it where nobody sees. */
static bool gave_up(const struct sbx_detonation *seen, json_t *result, struct doubt *doubt)
{
    static const char *const shells[] = {"*\\powershell.exe", "*\\pwsh.exe", NULL};
    long long code =
        seen->failure_sign == SBX_ERROR_OUTPUT ? sbx_json_int(seen->state, "exit_code", 0) : 0;
    size_t index = 0;
    const json_t *process = NULL;
    json_array_foreach(json_object_get(result, "processes"), index, process)
        if (!code && sbx_matches_one_of(sbx_json_text(process, "image"), shells))
            code = sbx_json_int(process, "exit_code", 0);
    return code && !seen->backend->is_real_windows &&
           doubt_it(
               doubt, "backend_limit", real_windows,
               "PowerShell exited with code %lld, perhaps over something that the %s backend lacks",
               code, seen->backend->name);
}

static bool (*const rules[])(const struct sbx_detonation *seen, json_t *result,
                             struct doubt *doubt) = {
    has_gaps,        could_not_run,    met_a_lack, missed_a_program,
    did_not_install, printed_an_error, gave_up,
};

/* "3 findings (2 high, 1 low)" */
static void add_tally(struct sbx_buf *out, const json_t *findings)
{
    SBX_AUTO_BUF struct sbx_buf levels = {0};
    size_t count = json_array_size(findings);
    for (size_t i = 0, first = 0; i < count; i++) {
        const char *level = sbx_json_text(json_array_get(findings, i), "level");
        if (sbx_equal(level, sbx_json_string(json_array_get(findings, i + 1), "level")))
            continue;
        sbx_buf_printf(&levels, "%s%zu %s", first ? ", " : "", i + 1 - first, level);
        first = i + 1;
    }
    sbx_buf_printf(out, "%zu finding%s (%s)", count, count == 1 ? "" : "s", sbx_buf_text(&levels));
}

static bool is_still_running(const json_t *result)
{
    size_t index = 0;
    const json_t *process = NULL;
    json_array_foreach(json_object_get(result, "processes"), index, process)
        if (sbx_json_bool(process, "running"))
            return true;
    return false;
}

static const char *advice(const json_t *result)
{
    if (!is_still_running(result))
        return NULL;
    return json_array_size(json_object_get(result, "windows"))
               ? "see in the screenshot whether it waits for a click, which it does not get"
               : "raise --duration to see more";
}

void sbx_judge_detonation(const struct sbx_detonation *seen, json_t *result)
{
    struct doubt doubt = {0};
    json_object_set_new(result, "crashes", json_array());
    for (size_t i = 0; i < SBX_COUNT(rules) && !rules[i](seen, result, &doubt); i++)
        continue;
    const json_t *findings = json_object_get(result, "findings");
    const char *name = sbx_winpath_name(seen->path);
    SBX_AUTO_BUF struct sbx_buf reason = {0};
    if (doubt.cause)
        sbx_buf_printf(&reason, "%s may do more than was seen: %s%s", name,
                       sbx_buf_text(&doubt.reason), json_array_size(findings) ? "; so far, " : "");
    else if (is_still_running(result))
        sbx_buf_printf(&reason, "%s was still running after %s, with ", name,
                       sbx_duration_text(seen->duration).text);
    else
        sbx_buf_printf(&reason, "%s ran and ended, with ", name);
    if (json_array_size(findings))
        add_tally(&reason, findings);
    else if (!doubt.cause)
        sbx_buf_add_text(&reason, "no findings; that does not make it safe");

    sbx_json_set_text(result, "verdict", doubt.cause ? "inconclusive" : "observed");
    sbx_json_set_text(result, "cause",
                      doubt.cause                ? doubt.cause
                      : is_still_running(result) ? "duration"
                                                 : "ended");
    sbx_json_set_text(result, "reason", sbx_buf_text(&reason));
    sbx_json_set_text(result, "hint", doubt.cause ? doubt.hint : advice(result));
    sbx_buf_free(&doubt.reason);
}
