/* A program with libsbx in it. `host SCENARIO [ARGUMENT]` prints nothing and exits 0 if all holds.
 * It knows only the public header, and builds for Windows too. */
#include <sbx.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host.h"

void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: %s (last error: %s)\n", file, line, condition, sbx_error_message());
    _Exit(1);
}

bool is(const char *text, const char *expected)
{
    return text && strcmp(text, expected) == 0;
}

int status_of(sbx_result *result)
{
    CHECK(result);
    int status = sbx_result_status(result);
    sbx_result_free(result);
    return status;
}

static bool fails_as(const void *result, const char *code, const char *words)
{
    return !result && is(sbx_error_code(), code) && strstr(sbx_error_message(), words);
}

static void answer_without_a_sandbox(const char *version)
{
    CHECK(is(sbx_version(), version) && is(sbx_error_code(), ""));
    sbx_engine *engine = sbx_engine_open(SBX_WORDS("default_presets=offline"));
    sbx_result *presets = sbx_engine_presets(engine);
    CHECK(is(sbx_result_text(presets, "presets.%d.name", 0), "node-dev"));
    CHECK(is(sbx_result_text(presets, "default_presets.0"), "offline"));
    CHECK(sbx_result_count(presets, "presets") >= 6 && !sbx_result_count(presets, "schema"));
    CHECK(sbx_result_number(presets, -1, "presets.0.built_in") == 1);
    CHECK(sbx_result_number(presets, -1, "presets.-1.built_in") == -1);
    CHECK(!sbx_result_text(presets, "presets..name") && !sbx_result_text(presets, "%s", ""));
    CHECK(strstr(sbx_result_json(presets), "{\"schema\":1,"));
    CHECK(strstr(sbx_result_summary(presets), "Always in force: offline"));
    sbx_result_free(presets);

    CHECK(fails_as(sbx_engine_call(engine, "creat", NULL, NULL), "invalid_request", "creat"));
    CHECK(is(sbx_error_hint(), "did you mean create?"));
    CHECK(fails_as(sbx_sandbox_attach(engine, "nobody"), "not_found", "nobody"));
    sbx_engine_close(engine);

    /* The first error comes out at the end of the chain. */
    engine = sbx_engine_open(SBX_WORDS("idle_minutes=soon"));
    sbx_sandbox *box = sbx_sandbox_create(engine, NULL, NULL);
    CHECK(sbx_result_status(sbx_sandbox_exec(box, SBX_WORDS("true"), NULL)) == 125);
    CHECK(fails_as(sbx_sandbox_destroy(box), "invalid_request", "idle_minutes"));
}

struct heard {
    char text[2][64];
    atomic_int questions;
    bool approves;
};

static bool hear(void *user, int stream, const char *data, size_t size)
{
    char *text = ((struct heard *)user)->text[stream - 1];
    size_t length = strlen(text);
    snprintf(text + length, sizeof((struct heard *)user)->text[0] - length, "%.*s", (int)size,
             data);
    return !strstr(text, "enough");
}

static bool decide(void *user, const sbx_result *request)
{
    struct heard *heard = user;
    CHECK(is(sbx_result_text(request, "risk"), "high"));
    CHECK(strstr(sbx_result_text(request, "command"), "--force"));
    heard->questions++;
    return heard->approves;
}

static void run_commands(sbx_sandbox *box)
{
    struct heard heard = {0};
    const sbx_hooks *hooks =
        SBX_HOOKS(.user = &heard, .output = hear, .input = "in", .input_size = 2);
    CHECK(status_of(sbx_sandbox_exec(box, SBX_WORDS("cat; echo err >&2; exit 7"), hooks)) == 7);
    CHECK(is(heard.text[0], "in") && is(heard.text[1], "err\n"));
    CHECK(fails_as(sbx_sandbox_exec(box, SBX_WORDS("echo enough; sleep 600"), hooks), "cancelled",
                   ""));

    /* As a program passes them that was built when sbx_hooks ended earlier. */
    sbx_hooks older = *hooks;
    older.size = offsetof(sbx_hooks, output);
    sbx_result *ran =
        sbx_sandbox_exec(box, SBX_WORDS("--env", "A=a \"b\"", "cat; echo $A"), &older);
    CHECK(is(sbx_result_text(ran, "stdout"), "a \"b\"\n") && status_of(ran) == 0);

    static char unread[8 << 20];
    hooks = SBX_HOOKS(.input = unread, .input_size = sizeof unread);
    CHECK(status_of(sbx_sandbox_exec(box, SBX_WORDS("--", "touch", "made"), hooks)) == 0);
}

static void follow_events(sbx_sandbox *box)
{
    sbx_result *first = sbx_sandbox_events(box, 0, 0);
    CHECK(is(sbx_result_text(first, "events.0.event"), "starting"));
    int64_t next = sbx_result_number(first, 0, "next");
    CHECK(next == (int64_t)sbx_result_count(first, "events") && status_of(first) == 0);
    CHECK(status_of(sbx_sandbox_exec(box, SBX_WORDS("echo noticed"), NULL)) == 0);
    sbx_result *more = sbx_sandbox_events(box, next, 60000);
    CHECK(strstr(sbx_result_json(more), "noticed") && !strstr(sbx_result_json(more), "starting"));
    CHECK(sbx_result_number(more, 0, "running") && status_of(more) == 0);
}

void work_in_a_sandbox(const char *workspace)
{
    sbx_engine *engine = sbx_engine_open(NULL);
    sbx_sandbox *box =
        sbx_sandbox_create(engine, workspace ? SBX_WORDS("--workspace", workspace) : NULL, NULL);
    sbx_engine_close(engine);
    run_commands(box);
    follow_events(box);
    CHECK(fails_as(sbx_sandbox_exec(box, SBX_WORDS("--sandbox", "other", "true"), NULL),
                   "invalid_request", "handle"));
    sbx_result *log = sbx_sandbox_log(box);
    CHECK(sbx_result_number(log, 0, "actions.0.exit_code") == 7 && status_of(log) == 0);
    sbx_result *evaluation = sbx_sandbox_destroy(box);
    CHECK(sbx_result_number(evaluation, 0, "stats.commands") == 5);
    CHECK(is(sbx_result_text(evaluation, "verdict"), "clean") && status_of(evaluation) == 0);
}

/* `outsider` is a command line that has another program ask for a forced push. */
static void stop_listening(void *engine, const char *progress)
{
    (void)progress;
    sbx_engine_cancel(engine);
}

static void approve(const char *outsider)
{
    struct heard owner = {.approves = true};
    struct heard caller = {0};
    sbx_words risky = SBX_WORDS("git push --force 2>/dev/null; exit 9");
    sbx_engine *engine = sbx_engine_open(NULL);
    sbx_words options = SBX_WORDS("--workspace", ".", "--name", "mine");
    sbx_sandbox *box =
        sbx_sandbox_create(engine, options, SBX_HOOKS(.user = &owner, .approve = decide));
    CHECK(status_of(sbx_sandbox_exec(box, risky, NULL)) == 9 && owner.questions == 1);
    CHECK(status_of(sbx_sandbox_exec(box, risky, SBX_HOOKS(.user = &caller, .approve = decide))) ==
          126);
    CHECK(caller.questions == 1 && owner.questions == 1);
    CHECK(system(outsider) == 0 && owner.questions == 2); /* NOLINT(cert-env33-c) */

    CHECK(status_of(sbx_sandbox_detach(box)) == 0);
    box = sbx_sandbox_attach(engine, "mine");
    CHECK(status_of(sbx_sandbox_exec(box, risky, NULL)) == 126 && owner.questions == 2);
    /* The command line would print here. */
    CHECK(status_of(sbx_engine_call(engine, "approvals", SBX_WORDS("--watch"),
                                    SBX_HOOKS(.user = engine, .progress = stop_listening))) == 0);
    CHECK(status_of(sbx_sandbox_call(box, "stop", NULL, NULL)) == 0);
    CHECK(status_of(sbx_sandbox_destroy(box)) == 0);
    sbx_engine_close(engine);
}

static void echo_on(const char *backend)
{
    sbx_engine *engine = sbx_engine_open(NULL);
    sbx_sandbox *box = sbx_sandbox_create(engine, SBX_WORDS("--backend", backend), NULL);
    struct heard heard = {0};
    const sbx_hooks *hooks = SBX_HOOKS(.user = &heard, .output = hear);
    CHECK(status_of(sbx_sandbox_exec(box, SBX_WORDS("--cmd", "echo hello"), hooks)) == 0);
    CHECK(is(heard.text[0], "hello\r\n") && status_of(sbx_sandbox_destroy(box)) == 0);
    sbx_engine_close(engine);
}

static void abandon_a_sandbox(const char *unused)
{
    (void)unused;
    sbx_engine *engine = sbx_engine_open(NULL);
    sbx_result *support = sbx_engine_call(engine, "doctor", SBX_WORDS("--backend", "linux"), NULL);
    CHECK(is(sbx_result_text(support, "usable.0"), "linux"));
    CHECK(sbx_sandbox_create(engine, NULL, NULL));
    _Exit(0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(const char *argument);
    } scenarios[] = {
        {"plain", answer_without_a_sandbox},
        {"work", work_in_a_sandbox},
        {"echo", echo_on},
        {"approve", approve},
        {"abandon", abandon_a_sandbox},

#ifndef _WIN32
        {"threads", use_from_threads},
        {"undisturbed", stay_undisturbed},
#endif
    };
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (is(argv[1], scenarios[i].name)) {
            scenarios[i].run(argv[2]);
            return 0;
        }
    }
    return 2;
}
