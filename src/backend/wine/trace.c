#include "backend/wine/trace.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "wire/activity.h"

enum {
    MOST_UNFINISHED = 1000
};

/* "PID:THREAD:CLASS:CHANNEL:FUNCTION TEXT" */
struct line {
    struct sbx_wine_trace *trace;
    int64_t at;
    uint32_t pid;
    char thread[24]; /* "PID:THREAD" */
    const char *rest;
    const char *text;
};

void sbx_wine_trace_free(struct sbx_wine_trace *trace)
{
    json_decref(SBX_TAKE(trace->starts));
}

static uint32_t read_hex(const char **text, int most_digits)
{
    uint32_t value = 0;
    for (; most_digits && isxdigit((uint8_t) * *text); most_digits--, ++*text)
        value = value << 4 | (uint32_t)(**text <= '9' ? **text - '0' : (**text | ' ') - 'a' + 10);
    return value;
}

/* What follows a backslash: \n, \\, \x41, or in a wide string \0416. */
static uint32_t read_escape(const char **text, bool is_wide)
{
    static const char letters[] = "nrt";
    const char *letter = **text ? strchr(letters, **text) : NULL;
    if (is_wide && isxdigit((uint8_t) * *text))
        return read_hex(text, 4);
    if (!**text)
        return '\\';
    char first = *(*text)++;
    return letter         ? (uint8_t) "\n\r\t"[letter - letters]
           : first == 'x' ? read_hex(text, 2)
                          : (uint8_t)first;
}

static uint32_t read_wide_escape(const char **text)
{
    uint32_t unit = read_escape(text, true);
    if (unit < 0xD800 || unit > 0xDFFF)
        return unit;
    const char *after = *text + (**text == '\\');
    uint32_t low = after != *text ? read_hex(&after, 4) : 0;
    if (unit > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        return SBX_REPLACEMENT_CHARACTER;
    *text = after;
    return 0x10000 + ((unit - 0xD800) << 10 | (low - 0xDC00));
}

/* The next "…" or L"…", or NULL. Wine ends a long one early, and then "..." follows. */
static json_t *read_quoted(const char **text)
{
    const char *c = strchr(*text, '"');
    if (!c)
        return NULL;
    bool is_wide = c > *text && c[-1] == 'L';
    SBX_AUTO_BUF struct sbx_buf value = {0};
    for (c++; *c && *c != '"';) {
        char next = *c++;
        if (next == '\\' && is_wide)
            sbx_buf_add_utf8(&value, read_wide_escape(&c));
        else
            sbx_buf_add_char(&value, (char)(next == '\\' ? read_escape(&c, false) : (uint8_t)next));
    }
    *text = c + (*c == '"');
    return sbx_json_from_text(sbx_buf_text(&value));
}

static json_t *last_quoted(const char *text)
{
    json_t *last = NULL;
    for (json_t *next; (next = read_quoted(&text)); last = next)
        json_decref(last);
    return last;
}

static void report(const struct line *line, const char *kind, int64_t pid, json_t *details)
{
    if (details)
        line->trace->on_event(line->trace->context, sbx_event_new(kind, line->at, pid, details));
}

/* A start takes several lines of one thread. Until the last, it counts as failed. */

static void forget_start(const struct line *line)
{
    json_object_del(line->trace->starts, line->thread);
}

static void give_up_start(const struct line *line)
{
    json_t *start = json_object_get(line->trace->starts, line->thread);
    if (start)
        line->trace->on_event(line->trace->context, json_incref(start));
    forget_start(line);
}

static void begin_start(const struct line *line)
{
    struct sbx_wine_trace *trace = line->trace;
    give_up_start(line);
    if (!trace->starts)
        trace->starts = json_object();
    if (json_object_size(trace->starts) >= MOST_UNFINISHED) {
        void *oldest = json_object_iter(trace->starts);
        trace->on_event(trace->context, json_incref(json_object_iter_value(oldest)));
        json_object_del(trace->starts, json_object_iter_key(oldest));
    }
    json_t *details = json_pack("{s:o?}", "command_line", last_quoted(line->text));
    json_object_set_new(trace->starts, line->thread,
                        sbx_event_new("failed_start", line->at, line->pid, details));
}

/* PATH image IMAGE cmdline LINE parent HANDLE */
static void describe_start(const struct line *line)
{
    const char *text = line->text;
    if (!json_object_get(line->trace->starts, line->thread)) /* it skipped CreateProcess */
        begin_start(line);
    json_t *start = json_object_get(line->trace->starts, line->thread);
    json_decref(read_quoted(&text));
    json_object_set_new(start, "image", read_quoted(&text));
    json_object_set_new(start, "command_line", read_quoted(&text));
    if (!sbx_starts_with(text, " parent"))
        sbx_json_set_bool(start, "cut", true);
}

/* PATH pid PID tid THREAD handles HANDLES */
static void finish_start(const struct line *line, const char *pid)
{
    json_t *start = json_object_get(line->trace->starts, line->thread);
    report(line, "process", read_hex(&pid, 8),
           json_pack("{s:I, s:s, s:s, s:O*}", "parent", (json_int_t)line->pid, "image",
                     sbx_json_text(start, "image"), "command_line",
                     sbx_json_text(start, "command_line"), "cut", json_object_get(start, "cut")));
    forget_start(line);
}

static void on_create_process(const struct line *line)
{
    const char *text = line->text;
    json_decref(read_quoted(&text));
    text += strspn(text, ".");
    if (sbx_starts_with(text, " image "))
        describe_start(line);
    else if (sbx_starts_with(text, " pid "))
        finish_start(line, text + strlen(" pid "));
}

static void on_foreign_program(const struct line *line)
{
    json_t *start = json_object_get(line->trace->starts, line->thread);
    report(line, "lack", line->pid,
           json_pack("{s:o}", "text",
                     sbx_json_format("started a Linux program, which cannot be traced: %s",
                                     sbx_json_text(start, "command_line"))));
    forget_start(line);
}

static void on_lookup(const struct line *line)
{
    const char *text = line->text;
    SBX_AUTO_JSON json_t *name = read_quoted(&text);
    struct in6_addr address;
    if (json_string_length(name) && inet_pton(AF_INET, json_string_value(name), &address) != 1 &&
        inet_pton(AF_INET6, json_string_value(name), &address) != 1)
        report(line, "lookup", line->pid, json_pack("{s:O}", "name", name));
}

/* … { family AF_INET, address 127.0.0.1, port 9 } */
static void on_connect(const struct line *line)
{
    const char *address = strstr(line->text, ", address ");
    const char *port = address ? strstr(address += strlen(", address "), ", port ") : NULL;
    if (port)
        report(line, "connection", line->pid,
               json_pack("{s:o, s:i}", "address",
                         sbx_json_from_bytes(address, strcspn(address, ",")), "port",
                         (int)(uint16_t)strtoul(port + strlen(", port "), NULL, 10)));
}

/* The function's name is the best that there is to say what is lacking. */
static void on_unimplemented(const struct line *line)
{
    const char *function = strchr(line->rest + strlen("fixme:"), ':') + 1;
    report(line, "lack", line->pid,
           json_pack("{s:o}", "text",
                     sbx_json_format("used %.*s, which Wine does not fully implement",
                                     (int)SBX_MIN(strcspn(function, " "), 80), function)));
}

static const char no_object[] = "asked for an object that Wine cannot create";
static const char no_member[] = "used a method that Wine may lack";

/* The first that matches counts. One with neither a function nor a lack is harmless. */
static const struct {
    const char *pattern;
    void (*read)(const struct line *line);
    const char *lack;
} rules[] = {
    {"trace:process:CreateProcessInternalW app *", begin_start},
    {"trace:process:CreateProcessInternalW starting *", forget_start}, /* through another program */
    {"trace:process:CreateProcessInternalW started process pid 0000 *", on_foreign_program},
    {"trace:process:NtCreateUserProcess *", on_create_process},
    {"trace:cmd:WCMD_run_program Running * (0)", begin_start},
    {"trace:cmd:WCMD_run_program Found as *", forget_start},
    /* Wine 10's cmd, which also searches for some of its own commands. */
    {"trace:cmd:search_command Searching in *", begin_start},
    {"trace:cmd:run_full_path *", forget_start},
    {"trace:cmd:WCMD_run_builtin_command param1: *", forget_start},
    {"trace:cmd:execute_single_command command on entry:*", give_up_start},

    {"trace:winsock:getaddrinfo node \"*", on_lookup},
    {"trace:winsock:gethostbyname \"*", on_lookup},
    {"trace:dnsapi:DnsQuery_UTF8 (\"*", on_lookup},
    {"trace:winsock:connect socket *, address *", on_connect},
    {"trace:winsock:WS2_ConnectEx socket *, address *", on_connect},

    /* wscript exits 0 after any of these. */
    {"fixme:wscript:ActiveScriptSite_OnScriptError *",
     .lack = "died on an error, which may be something that Wine lacks"},
    {"fixme:wscript:wWinMain Could not find engine *",
     .lack = "was given a type of script that Wine cannot run"},
    {"fixme:wscript:wWinMain *", .lack = "could not start the script"},
    {"fixme:wscript:run_script *", .lack = "could not run the script"},
    /* A script may catch these, and go on without what it came for. */
    {"warn:jscript:unwind_exception Exception 800a01ad *", .lack = no_object},
    {"warn:jscript:unwind_exception Exception 800a01b6 *", .lack = no_member},
    {"warn:jscript:unwind_exception Exception 800a01bd *", .lack = no_member},
    {"warn:vbscript:exec_script Failed 800a01ad *", .lack = no_object},
    {"warn:vbscript:exec_script Failed 800a01b6 *", .lack = no_member},
    {"warn:vbscript:exec_script Failed 800a01bd *", .lack = no_member},
    {"err:vbscript:create_ax_site *", .lack = no_object},
    {"fixme:*semi-stub*"},
    {"fixme:*QueryInterface *"},
    {"fixme:jscript:*"}, /* the channel is on for its warnings */
    {"fixme:wscript:*", on_unimplemented},
    {"fixme:wshom:*", on_unimplemented},
    {"fixme:scrrun:*", on_unimplemented},
    {"fixme:vbscript:*", on_unimplemented},
    {"fixme:*", .lack = "was asked for something that Wine's own version of it does not do"},
};

static bool read_header(const char *text, struct line *line)
{
    line->pid = read_hex(&text, 8);
    if (*text++ != ':')
        return false;
    uint32_t thread = read_hex(&text, 8);
    if (*text++ != ':')
        return false;
    snprintf(line->thread, sizeof line->thread, "%x:%x", line->pid, thread);
    line->rest = text;
    line->text = text + strcspn(text, " ");
    return true;
}

bool sbx_wine_trace_line(struct sbx_wine_trace *trace, const char *text, int64_t at)
{
    struct line line = {trace, at};
    if (!read_header(text, &line))
        return false;
    for (size_t i = 0; i < SBX_COUNT(rules); i++) {
        if (!sbx_matches_any_case(line.rest, rules[i].pattern))
            continue;
        if (rules[i].read)
            rules[i].read(&line);
        else if (rules[i].lack)
            report(&line, "lack", line.pid, json_pack("{s:s}", "text", rules[i].lack));
        break;
    }
    return !sbx_starts_with(line.rest, "err:");
}

void sbx_wine_trace_add_unfinished(const struct sbx_wine_trace *trace, json_t *record)
{
    const char *thread = NULL;
    json_t *start = NULL;
    json_object_foreach(trace->starts, thread, start)
        sbx_json_append(record, "events", json_deep_copy(start));
}
