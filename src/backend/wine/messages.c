#include "backend/wine/messages.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/winpath.h"

enum {
    MOST_PROBLEMS = 1000
};

/* The text between two marks, or NULL. */
static char *between(const char *line, const char *before, const char *after)
{
    const char *start = strstr(line, before);
    const char *end = start ? strstr(start += strlen(before), after) : NULL;
    return end ? sbx_format("%.*s", (int)(end - start), start) : NULL;
}

static json_t *missing_dll(const char *line)
{
    SBX_AUTO_FREE char *name = between(line, "Library ", " (which is needed by");
    SBX_AUTO_FREE char *importer = between(line, "needed by L\"", "\")");
    return json_pack("{s:s, s:o, s:o}", "kind", "missing_dll", "name",
                     sbx_json_from_text(name ? name : ""), "needed_by",
                     sbx_json_from_text(importer ? sbx_winpath_name(importer) : ""));
}

static json_t *crash(unsigned long code, const char *name)
{
    return json_pack("{s:s, s:o, s:s, s:n, s:n}", "kind", "crash", "code",
                     sbx_json_format("0x%08X", (unsigned)code), "name", name, "module", "offset");
}

/* Wine ends a thread that has no stack left to raise the exception on, and the process goes on. */
static json_t *stack_overflow(const char *line)
{
    (void)line;
    return crash(0xC00000FD, "stack overflow");
}

/* Without a debugger, any exception's code becomes the exit code, and may look like any other. */
static json_t *unhandled_exception(const char *line)
{
    SBX_AUTO_FREE char *code = between(line, "exception 0x", " ");
    return code ? crash(strtoul(code, NULL, 16), "unhandled exception") : NULL;
}

/* Where Windows ends the process, Wine goes on as if the window procedure had returned. */
static json_t *dropped_exception(const char *line)
{
    (void)line;
    json_t *problem = crash(0xC000041D, "unhandled exception in a window procedure");
    sbx_json_set_bool(problem, "dropped", true);
    return problem;
}

static json_t *unimplemented(const char *line)
{
    SBX_AUTO_FREE char *name = between(line, "unimplemented function ", ", aborting");
    char *dot = name ? strrchr(name, '.') : NULL;
    if (!dot)
        return NULL;
    *dot = '!';
    return json_pack("{s:s, s:o}", "kind", "unimplemented", "name", sbx_json_from_text(name));
}

/* Linux knows a process by the first 15 bytes of its name, and not by its Windows id. */
static json_t *killed(const char *line)
{
    SBX_AUTO_FREE char *number = between(line, "signal ", " killed ");
    int64_t signal = 0;
    if (!number || !sbx_parse_integer(number, &signal))
        return NULL;
    return json_pack("{s:s, s:o, s:I, s:I}", "kind", "killed", "name",
                     sbx_json_from_text(strstr(line, " killed ") + strlen(" killed ")), "signal",
                     (json_int_t)signal, "at", (json_int_t)sbx_wall_clock());
}

static json_t *lacking(const char *name)
{
    return json_pack("{s:s, s:s}", "kind", "runtime", "name", name);
}

static json_t *no_mono(const char *line)
{
    (void)line;
    return lacking(".NET Framework");
}

static json_t *no_gecko(const char *line)
{
    (void)line;
    return lacking("the Internet Explorer engine");
}

static const struct {
    const char *pattern;
    json_t *(*describe)(const char *line);
} rules[] = {
    {"*:err:module:import_dll Library * (which is needed by *) not found", missing_dll},
    {"*:err:*:*setup_exception* stack overflow *", stack_overflow},
    {"wine: Unhandled exception 0x*, starting debugger...", unhandled_exception},
    {"*:err:seh:*callback* ignoring exception*", dropped_exception},
    {"wine: Call from * to unimplemented function *, aborting", unimplemented},
    {"sbx-wine-init: signal * killed *", killed},
    {"*:err:mscoree:* Wine Mono is not installed*", no_mono},
    {"Could not find Wine Gecko*", no_gecko},
};

/* Wine's debug lines start with "PID:THREAD:"; those meant for people do not. */
static uint32_t pid_in(const char *line)
{
    char *end = NULL;
    unsigned long pid = strtoul(line, &end, 16);
    return *end == ':' ? (uint32_t)pid : 0;
}

/* The line after an unhandled exception's is the one that names its process. */
static void attribute_crash(json_t *problems, uint32_t pid)
{
    size_t index = 0;
    json_t *problem = NULL;
    json_array_foreach(problems, index, problem) {
        if (sbx_equal(sbx_json_string(problem, "kind"), "crash") &&
            sbx_json_int(problem, "pid", 0) == 0) {
            sbx_json_set_int(problem, "pid", pid);
            return;
        }
    }
}

/* Past the limit it takes the place of the oldest of its kind, so no flood can hide a crash. */
static void add_problem(json_t *problems, json_t *problem)
{
    size_t count = json_array_size(problems);
    for (size_t i = 0; count >= MOST_PROBLEMS && i < count; i++) {
        if (sbx_equal(sbx_json_string(json_array_get(problems, i), "kind"),
                      sbx_json_string(problem, "kind"))) {
            json_array_remove(problems, i);
            break;
        }
    }
    json_array_append_new(problems, problem);
}

void sbx_wine_read_line(const char *line, json_t *problems)
{
    if (sbx_matches_any_case(line, "*:err:seh:start_debugger *"))
        attribute_crash(problems, pid_in(line));
    for (size_t i = 0; i < SBX_COUNT(rules); i++) {
        if (!sbx_matches_any_case(line, rules[i].pattern))
            continue;
        json_t *problem = rules[i].describe(line);
        sbx_json_set_int(problem, "pid", pid_in(line));
        /* A window that fails to paint may do so for ever. */
        if (sbx_json_bool(problem, "dropped") &&
            json_equal(problem, json_array_get(problems, json_array_size(problems) - 1)))
            json_decref(problem);
        else
            add_problem(problems, problem);
        return;
    }
}
