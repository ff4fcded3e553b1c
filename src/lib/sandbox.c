#include "base/text.h"
#include "lib/library.h"
#include "sandbox/approvals.h"

struct sbx_sandbox {
    sbx_engine *engine;
    char *id;
    struct sbx_session *tether; /* the connection whose end is the sandbox's; may be NULL */
    sbx_hooks hooks;            /* for their `approve` */
    struct sbx_approval_listener *listener;
};

static void release(sbx_sandbox *sandbox)
{
    sbx_library_enter();
    sbx_approvals_stop_listening(&sandbox->listener);
    sbx_session_close(&sandbox->tether);
    sbx_library_leave();
    sbx_engine_close(sandbox->engine);
    free(sandbox->id);
    free(sandbox);
}

/* On a server, it is an admin who decides what others ask. */
static int listen_for_approvals(sbx_sandbox *sandbox, struct sbx_error *err)
{
    const struct sbx_config *config = &sandbox->engine->config;
    if (!sandbox->hooks.approve || sbx_config_text(config, SBX_SET_URL))
        return 0;
    sbx_library_enter();
    int status = sbx_approvals_listen(sbx_config_text(config, SBX_SET_HOME), sandbox->id,
                                      sbx_approver_from(&sandbox->hooks), &sandbox->listener, err);
    sbx_library_leave();
    return status;
}

/* `name` is that of an operation whose result is a sandbox's status. */
static sbx_sandbox *open_by(sbx_engine *engine, const char *name, sbx_words words,
                            const sbx_hooks *hooks)
{
    struct sbx_error err;
    if (!engine)
        return sbx_failed_earlier();
    sbx_sandbox *sandbox = malloc(sizeof *sandbox);
    if (!sandbox) {
        sbx_fail_memory(&err);
        return sbx_failed(&err);
    }
    *sandbox = (sbx_sandbox){engine, .hooks = sbx_read_hooks(hooks)};
    sbx_engine_retain(engine);
    sbx_result *status = sbx_errand_run(
        (struct sbx_errand){engine, NULL, sandbox->hooks, .heir = &sandbox->tether}, name, words);
    sandbox->id = sbx_copy(sbx_result_text(status, "sandbox"));
    bool is_there = status;
    sbx_result_free(status);
    if (is_there &&
        (sandbox->id ? listen_for_approvals(sandbox, &err) : sbx_fail_memory(&err)) == 0)
        return sandbox;
    release(sandbox);
    return is_there ? sbx_failed(&err) : NULL;
}

sbx_sandbox *sbx_sandbox_create(sbx_engine *engine, sbx_words words, const sbx_hooks *hooks)
{
    return open_by(engine, "create", words, hooks);
}

sbx_sandbox *sbx_sandbox_attach(sbx_engine *engine, const char *id)
{
    return open_by(engine, "status", SBX_WORDS("--sandbox", id), NULL);
}

const char *sbx_sandbox_id(const sbx_sandbox *sandbox)
{
    return sandbox ? sandbox->id : sbx_failed_earlier();
}

sbx_result *sbx_sandbox_call(sbx_sandbox *sandbox, const char *name, sbx_words words,
                             const sbx_hooks *hooks)
{
    if (!sandbox)
        return sbx_failed_earlier();
    struct sbx_errand errand = {sandbox->engine, sandbox, sbx_read_hooks(hooks)};
    if (!errand.hooks.approve)
        errand.approver = sbx_approver_from(&sandbox->hooks);
    return sbx_errand_run(errand, name, words);
}

sbx_result *sbx_sandbox_exec(sbx_sandbox *sandbox, sbx_words words, const sbx_hooks *hooks)
{
    return sbx_sandbox_call(sandbox, "exec", words, hooks);
}

sbx_result *sbx_sandbox_events(sbx_sandbox *sandbox, int64_t after, int64_t wait_ms)
{
    char seen[32];
    char patience[32];
    snprintf(seen, sizeof seen, "--after=%lld", (long long)after);
    snprintf(patience, sizeof patience, "--timeout=%lldms", (long long)wait_ms);
    return sbx_sandbox_call(sandbox, "events", SBX_WORDS(seen, patience), NULL);
}

sbx_result *sbx_sandbox_log(sbx_sandbox *sandbox)
{
    return sbx_sandbox_call(sandbox, "log", NULL, NULL);
}

void sbx_sandbox_cancel(sbx_sandbox *sandbox)
{
    if (sandbox)
        sbx_engine_cancel_errands(sandbox->engine, sandbox, false);
}

static sbx_result *run_last(sbx_sandbox *sandbox, const char *name)
{
    return sbx_errand_run((struct sbx_errand){sandbox->engine, sandbox, .is_last = true}, name,
                          NULL);
}

/* One that has ended by itself is as good as stopped. */
static bool stop(sbx_sandbox *sandbox)
{
    struct sbx_error before = sbx_last_error();
    sbx_result *stopped = run_last(sandbox, "stop");
    bool has_ended = stopped || sbx_last_error().code == SBX_NOT_FOUND;
    sbx_result_free(stopped);
    if (has_ended)
        sbx_failed(&before);
    if (has_ended && sandbox->tether)
        sandbox->tether->owned = false;
    return has_ended;
}

sbx_result *sbx_sandbox_destroy(sbx_sandbox *sandbox)
{
    if (!sandbox)
        return sbx_failed_earlier();
    sbx_engine_cancel_errands(sandbox->engine, sandbox, true);
    sbx_result *evaluation = stop(sandbox) ? run_last(sandbox, "eval") : NULL;
    release(sandbox);
    return evaluation;
}

sbx_result *sbx_sandbox_detach(sbx_sandbox *sandbox)
{
    if (!sandbox)
        return sbx_failed_earlier();
    struct sbx_error err;
    sbx_engine_cancel_errands(sandbox->engine, sandbox, true);
    sbx_library_enter();
    int kept = sandbox->tether ? sbx_session_keep(sandbox->tether, &err) : 0;
    sbx_library_leave();
    sbx_result *status = kept == 0 ? run_last(sandbox, "status") : sbx_failed(&err);
    release(sandbox);
    return status;
}
