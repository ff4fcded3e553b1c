#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "lib/library.h"

const char *sbx_version(void)
{
    return SBX_VERSION;
}

static int load(struct sbx_config *config, sbx_words settings, struct sbx_error *err)
{
    if (sbx_library_prepare(err) < 0 || sbx_config_load(config, err) < 0)
        return -1;
    for (; settings && *settings; settings++) {
        const char *equals = strchr(*settings, '=');
        if (!equals) /* not quoted, as it may be a token that lost its key */
            return sbx_fail(err, SBX_INVALID_REQUEST, "a setting is not KEY=VALUE");
        SBX_AUTO_FREE char *key = sbx_format("%.*s", (int)(equals - *settings), *settings);
        if (key ? sbx_config_override(config, key, equals + 1, err) < 0 : sbx_fail_memory(err))
            return -1;
    }
    /* A supervisor would write it to the host's stderr. */
    json_decref(SBX_TAKE(config->values[SBX_SET_DEBUG]));
    json_decref(SBX_TAKE(config->values[SBX_SET_KEEP_ON_EXIT])); /* that is about MCP clients */
    return 0;
}

sbx_engine *sbx_engine_open(sbx_words settings)
{
    struct sbx_error err;
    sbx_engine *engine = calloc(1, sizeof *engine);
    sbx_library_enter();
    int status = engine ? load(&engine->config, settings, &err) : sbx_fail_memory(&err);
    sbx_library_leave();
    sbx_engine_retain(engine);
    if (status == 0)
        return engine;
    sbx_engine_close(engine);
    return sbx_failed(&err);
}

void sbx_engine_retain(sbx_engine *engine)
{
    if (!engine)
        return;
    SBX_LOCKED(&engine->mutex);
    engine->users++;
}

void sbx_engine_close(sbx_engine *engine)
{
    if (!engine)
        return;
    sbx_lock(&engine->mutex);
    bool is_last = --engine->users == 0;
    sbx_unlock(&engine->mutex);
    if (is_last) {
        sbx_config_free(&engine->config);
        free(engine);
    }
}

void sbx_engine_enlist(struct sbx_errand *errand)
{
    sbx_engine *engine = errand->engine;
    SBX_LOCKED(&engine->mutex);
    engine->users++;
    errand->next = engine->errands;
    engine->errands = errand;
}

void sbx_engine_dismiss(struct sbx_errand *errand)
{
    sbx_engine *engine = errand->engine;
    sbx_lock(&engine->mutex);
    struct sbx_errand **link = &engine->errands;
    while (*link != errand)
        link = &(*link)->next;
    *link = errand->next;
    sbx_wake_all(&engine->changed);
    sbx_unlock(&engine->mutex);
    sbx_engine_close(engine);
}

/* Returns whether there were any. The mutex is held. */
static bool request_cancellation(sbx_engine *engine, const sbx_sandbox *sandbox)
{
    bool found = false;
    for (struct sbx_errand *errand = engine->errands; errand; errand = errand->next) {
        if (errand->is_last || (sandbox && errand->sandbox != sandbox))
            continue;
        sbx_cancel_request(&errand->cancel);
        found = true;
    }
    return found;
}

void sbx_engine_cancel_errands(sbx_engine *engine, const sbx_sandbox *sandbox, bool waits)
{
    sbx_library_enter();
    sbx_lock(&engine->mutex);
    while (request_cancellation(engine, sandbox) && waits)
        sbx_wait(&engine->changed, &engine->mutex, SBX_NEVER); /* only a callback can take long */
    sbx_unlock(&engine->mutex);
    sbx_library_leave();
}

void sbx_engine_cancel(sbx_engine *engine)
{
    if (engine)
        sbx_engine_cancel_errands(engine, NULL, false);
}

sbx_result *sbx_engine_call(sbx_engine *engine, const char *name, sbx_words words,
                            const sbx_hooks *hooks)
{
    return engine ? sbx_errand_run((struct sbx_errand){engine, NULL, sbx_read_hooks(hooks)}, name,
                                   words)
                  : sbx_failed_earlier();
}

sbx_result *sbx_engine_support(sbx_engine *engine)
{
    return sbx_engine_call(engine, "doctor", NULL, NULL);
}

sbx_result *sbx_engine_presets(sbx_engine *engine)
{
    return sbx_engine_call(engine, "presets", NULL, NULL);
}
