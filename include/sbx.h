/* libsbx: throwaway machines, from C.
 *
 *     sbx_engine *engine = sbx_engine_open(NULL);
 *     sbx_sandbox *box = sbx_sandbox_create(engine, SBX_WORDS("--workspace", "."), NULL);
 *     sbx_result *ran = sbx_sandbox_exec(box, SBX_WORDS("--", "make", "test"), NULL);
 *     sbx_result *evaluation = sbx_sandbox_destroy(box);
 *
 * Arguments are the words of sbx's command line, one to a string and with no quoting, and a result
 * is what `--json` prints. So `sbx help COMMAND` is this library's reference too, and an option
 * that sbx gains needs nothing new here. All text is UTF-8.
 *
 * A function that fails returns NULL, and sbx_error_message() says why. One that is given NULL for
 * a handle fails and keeps that error, so a chain of calls needs one check, at its end.
 *
 * Any thread may use any handle, also while others do, until the call that frees it. The library
 * never prints or exits, and leaves your signals, environment and current folder alone. */
#ifndef SBX_H
#define SBX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sbx_engine sbx_engine;   /* the settings in force */
typedef struct sbx_sandbox sbx_sandbox; /* a running sandbox */
typedef struct sbx_result sbx_result;   /* a JSON object that never changes */

/* A list of strings that ends with NULL. NULL itself is an empty one. */
typedef const char *const *sbx_words;
#define SBX_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* What a call may do while it runs. Any member may be zero, and NULL stands for all of them.
 * Later versions add members at the end, and read only as many as `size` covers. */
typedef struct sbx_hooks {
    size_t size; /* sizeof(sbx_hooks) */
    void *user;  /* the first argument of each callback */

    /* Takes a command's output as it comes, in place of `stdout` and `stderr` in the result.
     * `stream` is 1 or 2. Returning false ends the command, and the call fails as "cancelled". */
    bool (*output)(void *user, int stream, const char *data, size_t size);

    /* May this high-risk command run, once? The request has `command`, `cwd`, `risk` and `reasons`,
     * and is gone when you return. Without this callback, such a command is refused. */
    bool (*approve)(void *user, const sbx_result *request);

    /* What slow work is busy with: "pulling docker.io/library/node:22". */
    void (*progress)(void *user, const char *text);

    /* A command's standard input. */
    const void *input;
    size_t input_size;
} sbx_hooks;
#define SBX_HOOKS(...) (&(const sbx_hooks){.size = sizeof(sbx_hooks), __VA_ARGS__})

/* The library's, which is sbx's: "0.1.0". */
const char *sbx_version(void);

/* Errors. Each describes the calling thread's last failure, until its next one. */

/* "invalid_request", "not_found", "conflict", "unauthorized", "denied", "unsupported",
 * "no_capacity", "timeout", "cancelled", "internal", or one that a later version adds. */
const char *sbx_error_code(void);
/* What failed and why. */
const char *sbx_error_message(void);
/* What to do about it; may be empty. */
const char *sbx_error_hint(void);

/* Engines */

/* Reads the user's settings as sbx does. `settings` override them, each as KEY=VALUE:
 * "home=/var/lib/mine", or "url=https://sbx.example" and "token=…" to work through a server. */
sbx_engine *sbx_engine_open(sbx_words settings);
/* Its sandboxes stay usable until they are destroyed. */
void sbx_engine_close(sbx_engine *engine);

/* Can sandboxes run here? `ok`, the `usable` backends, and `checks` with their remedies. */
sbx_result *sbx_engine_support(sbx_engine *engine);
/* The `presets` that "--preset" takes. */
sbx_result *sbx_engine_presets(sbx_engine *engine);

/* Any command of sbx by its name, such as "job", "run" or "agent list". */
sbx_result *sbx_engine_call(sbx_engine *engine, const char *name, sbx_words words,
                            const sbx_hooks *hooks);
/* Makes the calls under way, its sandboxes' included, fail as "cancelled". */
void sbx_engine_cancel(sbx_engine *engine);

/* Sandboxes */

/* `sbx create`. The sandbox ends when this process does, however that happens.
 *
 * `approve` in these hooks lasts as long as the handle. It stands in for a call that has none, and
 * it hears, on a thread of the library's, what other programs and the sandbox's children ask. */
sbx_sandbox *sbx_sandbox_create(sbx_engine *engine, sbx_words words, const sbx_hooks *hooks);
/* A handle for one that is running, by its id or name. */
sbx_sandbox *sbx_sandbox_attach(sbx_engine *engine, const char *id);
/* It lasts as long as the handle. */
const char *sbx_sandbox_id(const sbx_sandbox *sandbox);

/* `sbx exec`: options, then "--" and a program with its arguments, or else one line for the shell.
 * A command that fails, times out or is refused is still a result: see sbx_result_status(). */
sbx_result *sbx_sandbox_exec(sbx_sandbox *sandbox, sbx_words words, const sbx_hooks *hooks);

/* What has happened in it, after the first `after` events: `events`, and `next` to pass the next
 * time. If there is nothing new and it is still `running`, this waits up to `wait_ms`. */
sbx_result *sbx_sandbox_events(sbx_sandbox *sandbox, int64_t after, int64_t wait_ms);
/* The action log: `actions`, each a command with its status, output, risk and approval. */
sbx_result *sbx_sandbox_log(sbx_sandbox *sandbox);

/* Any command of sbx that works on a sandbox, such as "changes", "apply", "push" or "fork". */
sbx_result *sbx_sandbox_call(sbx_sandbox *sandbox, const char *name, sbx_words words,
                             const sbx_hooks *hooks);
/* Makes its calls under way fail as "cancelled", which ends their commands. */
void sbx_sandbox_cancel(sbx_sandbox *sandbox);

/* These two cancel the sandbox's calls, wait for them, and free the handle even if they fail. A
 * callback must not use them on its own sandbox. */

/* Ends the sandbox, and returns its evaluation: `verdict`, `summary`, `stats`, `anomalies`. */
sbx_result *sbx_sandbox_destroy(sbx_sandbox *sandbox);
/* Leaves it running, until it is stopped or idle or its time is up. Returns its status. */
sbx_result *sbx_sandbox_detach(sbx_sandbox *sandbox);

/* Results. The strings that these return last as long as the result.
 *
 * A path is a printf format that gives keys and indexes with dots between them:
 *
 *     sbx_result_text(changes, "changes.%zu.path", i) */

#if defined __clang__
#define SBX_PATH(index) __attribute__((format(printf, index, index + 1)))
#elif defined __GNUC__
#define SBX_PATH(index) __attribute__((format(gnu_printf, index, index + 1)))
#else
#define SBX_PATH(index)
#endif

/* The status that sbx would exit with; for a command, its own. 125 for NULL. */
int sbx_result_status(const sbx_result *result);
/* NULL unless a string is there. */
SBX_PATH(2) const char *sbx_result_text(const sbx_result *result, const char *path, ...);
/* `otherwise` unless an integer is there. True and false are 1 and 0. */
SBX_PATH(3)
int64_t sbx_result_number(const sbx_result *result, int64_t otherwise, const char *path, ...);
/* 0 unless an array is there. */
SBX_PATH(2) size_t sbx_result_count(const sbx_result *result, const char *path, ...);

/* The whole of it, for a JSON parser. */
const char *sbx_result_json(const sbx_result *result);
/* The whole of it, for a person: what sbx would print. */
const char *sbx_result_summary(const sbx_result *result);

/* Accepts NULL. */
void sbx_result_free(sbx_result *result);

#ifdef __cplusplus
}
#endif
#endif
