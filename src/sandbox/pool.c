#include "sandbox/pool.h"

#include "base/clock.h"
#include "base/text.h"
#include "sandbox/state.h"

enum {
    BOOT_TIMEOUT_MS = 20 * 60 * 1000,
    LONGEST_IDLE_MS = 30 * 60 * 1000
};

/* All that is fixed at boot. */
static json_t *settings_of(const json_t *plan)
{
    static const char *const keys[] = {"backend", "network",         "gpu",    "memory_mb",
                                       "workdir", "windows_sandbox", "cache",  "powershell",
                                       "traced",  "traffic",         "cluster"};
    json_t *settings = json_pack("{s:s}", "version", SBX_VERSION);
    for (size_t i = 0; i < SBX_COUNT(keys); i++)
        json_object_set_new(settings, keys[i], json_deep_copy(json_object_get(plan, keys[i])));
    return settings;
}

/* Returns once it is registered. It boots by itself: the pool's, when the session is closed. */
static int boot_spare(const struct sbx_context *context, const json_t *plan, bool for_pool,
                      struct sbx_session **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *request = json_deep_copy(plan);
    json_object_del(request, "name");
    json_object_del(request, "ttl_ms");
    json_object_del(request, "debug");
    sbx_json_set_bool(request, "spare", true);
    sbx_json_set_bool(request, "held", for_pool);
    if (for_pool)
        json_object_set_new(request, "pool", settings_of(plan));
    if (sbx_json_int(plan, "idle_ms", 0) == 0) /* "never" is for sandboxes that someone asked for */
        sbx_json_set_int(request, "idle_ms", LONGEST_IDLE_MS);
    struct sbx_context detached = {.config = context->config};
    return sbx_session_boot(&detached, request, out, err);
}

static int enter_pool(const struct sbx_context *context, const json_t *plan,
                      struct sbx_session **out, struct sbx_error *err)
{
    return boot_spare(context, plan, true, out, err) < 0 ? -1 : sbx_session_keep(*out, err);
}

static int add_to_pool(const struct sbx_context *context, const json_t *plan, json_t *ids,
                       struct sbx_error *err)
{
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    if (enter_pool(context, plan, &session, err) < 0)
        return -1;
    json_array_append_new(ids, json_string(session->id));
    return 0;
}

static int claim(const struct sbx_context *context, struct sbx_session *session, const json_t *plan)
{
    json_t *params = json_deep_copy(plan);
    json_t *status = NULL;
    sbx_json_set_int(params, "timeout_ms", BOOT_TIMEOUT_MS);
    session->cancel = context->cancel;
    if (sbx_session_ask(session, "claim", params, &status, NULL) < 0)
        return -1;
    json_decref(session->status);
    session->status = status;
    session->owned = true;
    return 0;
}

static struct sbx_session *take_own(struct sbx_spare *spare, const json_t *settings)
{
    if (!spare)
        return NULL;
    SBX_LOCKED(&spare->mutex);
    return json_equal(spare->settings, settings) ? SBX_TAKE(spare->session) : NULL;
}

struct sbx_session *sbx_claim_spare(const struct sbx_context *context, const json_t *plan)
{
    SBX_AUTO_JSON json_t *settings = settings_of(plan);
    SBX_AUTO_SESSION struct sbx_session *own = take_own(context->spare, settings);
    if (own && claim(context, own, plan) == 0)
        return SBX_TAKE(own);

    SBX_AUTO_JSON json_t *records = NULL;
    sbx_state_list_live(sbx_config_text(context->config, SBX_SET_HOME), &records, NULL, NULL);
    size_t index = 0;
    const json_t *record = NULL;
    json_array_foreach(records, index, record) {
        SBX_AUTO_SESSION struct sbx_session *session = NULL;
        struct sbx_error ignored;
        if (json_equal(json_object_get(record, "pool"), settings) &&
            sbx_session_open(context, sbx_json_text(record, "sandbox"), &session, &ignored) == 0 &&
            claim(context, session, plan) == 0) {
            enter_pool(context, plan, &session->replacement, &ignored);
            return SBX_TAKE(session);
        }
    }
    return NULL;
}

static void prepare_own(const struct sbx_context *context, const json_t *plan)
{
    struct sbx_spare *spare = context->spare;
    const struct sbx_backend *backend = NULL;
    if (!spare || sbx_backend_of(plan, &backend, NULL) < 0 || !backend->many_at_once ||
        sbx_json_bool(plan, "traced") ||
        json_object_get(json_object_get(plan, "traffic"), "publish"))
        return;
    SBX_AUTO_JSON json_t *settings = settings_of(plan);
    SBX_LOCKED(&spare->mutex);
    if (spare->session && json_equal(spare->settings, settings))
        return;
    sbx_session_close(&spare->session);
    json_decref(spare->settings);
    spare->settings = SBX_TAKE(settings);
    boot_spare(context, plan, false, &spare->session, &(struct sbx_error){0});
}

void sbx_replace_spare(const struct sbx_context *context, struct sbx_session *session)
{
    if (!session)
        return;
    sbx_session_close(&session->replacement);
    SBX_AUTO_JSON json_t *plan = SBX_TAKE(session->spare_plan);
    if (plan)
        prepare_own(context, plan);
}

void sbx_spare_release(struct sbx_spare *spare)
{
    SBX_LOCKED(&spare->mutex);
    sbx_session_close(&spare->session);
    json_decref(SBX_TAKE(spare->settings));
}

/* Withdrawn first, so that one which somebody else has just taken is left alone. */
static void dismiss(const struct sbx_context *context, const char *id)
{
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    if (sbx_session_open(context, id, &session, &(struct sbx_error){0}) == 0)
        session->owned = sbx_session_ask(session, "withdraw", NULL, NULL, NULL) == 0;
}

static int await_ready(const struct sbx_context *context, const char *id, struct sbx_error *err)
{
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    if (sbx_session_open(context, id, &session, err) < 0 ||
        sbx_session_ask(session, "ready", json_pack("{s:i}", "timeout_ms", BOOT_TIMEOUT_MS), NULL,
                        err) < 0) {
        sbx_fail_within(err, "a spare did not boot");
        return sbx_hint(err, "`sbx start` shows why");
    }
    return 0;
}

int sbx_pool_resize(const struct sbx_context *context, const json_t *plan, size_t size,
                    json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *settings = settings_of(plan);
    SBX_AUTO_JSON json_t *records = NULL;
    SBX_AUTO_JSON json_t *ids = json_array();
    if (sbx_state_list_live(sbx_config_text(context->config, SBX_SET_HOME), &records, NULL, err) <
        0)
        return -1;
    size_t index = 0;
    const json_t *record = NULL;
    json_array_foreach(records, index, record) {
        const json_t *theirs = json_object_get(record, "pool");
        if (json_equal(theirs, settings) && json_array_size(ids) < size)
            json_array_append(ids, json_object_get(record, "sandbox"));
        else if (theirs)
            dismiss(context, sbx_json_text(record, "sandbox"));
    }
    for (size_t i = 0; i < size; i++) {
        sbx_progress(context, "boot spare %zu of %zu", i + 1, size);
        if ((i == json_array_size(ids) && add_to_pool(context, plan, ids, err) < 0) ||
            await_ready(context, json_string_value(json_array_get(ids, i)), err) < 0)
            return -1;
    }
    return sbx_json_give(SBX_TAKE(ids), out, err);
}
