/* From a public call to an operation, and from its context back to the host's callbacks. */
#include <string.h>

#include "lib/library.h"
#include "ops/argv.h"

sbx_hooks sbx_read_hooks(const sbx_hooks *given)
{
    sbx_hooks hooks = {0};
    if (given)
        memcpy(&hooks, given, SBX_MIN(given->size, sizeof hooks));
    return hooks;
}

static void pass_progress(void *user, const char *text)
{
    const sbx_hooks *hooks = &((struct sbx_errand *)user)->hooks;
    sbx_library_leave();
    hooks->progress(hooks->user, text);
    sbx_library_enter();
}

static int pass_output(void *user, int stream, const char *data, size_t size, struct sbx_error *err)
{
    const sbx_hooks *hooks = &((struct sbx_errand *)user)->hooks;
    sbx_library_leave();
    bool goes_on = hooks->output(hooks->user, stream, data, size);
    sbx_library_enter();
    return goes_on ? 0 : sbx_fail(err, SBX_CANCELLED, "the output callback ended the command");
}

static enum sbx_answer pass_question(void *user, const json_t *approval, struct sbx_cancel *moot)
{
    (void)moot;
    const sbx_hooks *hooks = user;
    sbx_result *request = sbx_result_new(NULL, json_deep_copy(approval));
    if (!request)
        return SBX_NO_ANSWER;
    sbx_library_leave();
    bool approves = hooks->approve(hooks->user, request);
    sbx_library_enter();
    sbx_result_free(request);
    return approves ? SBX_APPROVE : SBX_DENY;
}

struct sbx_approver sbx_approver_from(sbx_hooks *hooks)
{
    return (struct sbx_approver){hooks->approve ? pass_question : NULL, hooks, "library"};
}

static void take_heir(void *user, struct sbx_session *session)
{
    *((struct sbx_errand *)user)->heir = session;
}

struct input {
    struct sbx_stream stream;
    struct sbx_reader bytes;
};

static ptrdiff_t read_input(struct sbx_stream *stream, void *data, size_t size,
                            struct sbx_error *err)
{
    (void)err;
    struct sbx_reader *bytes = &((struct input *)stream)->bytes;
    size_t count = SBX_MIN(size, bytes->size - bytes->position);
    if (count)
        memcpy(data, sbx_read_bytes(bytes, count), count);
    return (ptrdiff_t)count;
}

/* A read of memory never waits. */
static void interrupt_input(struct sbx_stream *stream)
{
    (void)stream;
}

static int read_words(const struct sbx_errand *errand, const struct sbx_op *op, sbx_words words,
                      json_t *given, struct sbx_error *err)
{
    size_t count = 0;
    while (words && words[count])
        count++;
    if (count && sbx_parse_argv(op, NULL, (char *const *)words, count, given, err) < 0)
        return -1;
    if (!errand->sandbox)
        return 0;
    if (json_object_get(given, "sandbox"))
        return sbx_fail(err, SBX_INVALID_REQUEST, "the handle says which sandbox is meant");
    sbx_json_set_text(given, "sandbox", sbx_sandbox_id(errand->sandbox));
    return 0;
}

static int perform(struct sbx_errand *errand, const struct sbx_op *op, sbx_words words,
                   json_t **result, struct sbx_error *err)
{
    sbx_hooks *hooks = &errand->hooks;
    const struct sbx_config *config = &errand->engine->config;
    struct input input = {{read_input, .interrupt = interrupt_input},
                          {hooks->input, hooks->input_size}};
    struct sbx_context context = {
        .config = config,
        .audience = SBX_FOR_LOCAL,
        .cancel = &errand->cancel,
        .roots = config->values[SBX_SET_ALLOWED_ROOTS],
        .caller = "library",
        .approver = errand->approver.ask ? errand->approver : sbx_approver_from(hooks),
        .user = errand,
        .on_progress = hooks->progress ? pass_progress : NULL,
        .on_output = hooks->output ? pass_output : NULL,
        .on_keep = errand->heir ? take_heir : NULL,
        .input = hooks->input ? &input.stream : NULL,
    };
    SBX_AUTO_JSON json_t *given = json_object();
    if (!given)
        return sbx_fail_memory(err);
    return read_words(errand, op, words, given, err) < 0
               ? -1
               : sbx_op_perform(op, &context, given, result, err);
}

sbx_result *sbx_errand_run(struct sbx_errand errand, const char *name, sbx_words words)
{
    struct sbx_error err;
    const struct sbx_op *op = NULL;
    json_t *result = NULL;
    if (sbx_op_find(name ? name : "", &op, &err) < 0)
        return sbx_failed(&err);
    sbx_library_enter();
    sbx_engine_enlist(&errand);
    int status = perform(&errand, op, words, &result, &err);
    sbx_engine_dismiss(&errand);
    sbx_library_leave();
    return status < 0 ? sbx_failed(&err) : sbx_result_new(op, result);
}
