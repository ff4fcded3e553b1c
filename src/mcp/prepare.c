/* From a tool's arguments to those of its operation, and to the context that it runs in. */
#include "base/clock.h"
#include "base/system.h"
#include "base/text.h"
#include "mcp/elicitation.h"
#include "mcp/ledger.h"
#include "ops/policy.h"
#include "ops/ui.h"
#include "policy/image.h"
#include "policy/roots.h"
#include "sandbox/state.h"

enum {
    OUTPUT_LIMIT = 16 << 10,
    MOST_STEPS = 100
};

static const char no_roots_hint[] =
    "the home folder and whole drives are never allowed by default; the user can name the "
    "project's folder in SANDBOX_MCP_ALLOWED_ROOTS";

void sbx_mcp_operation_free(struct sbx_mcp_operation **operation)
{
    SBX_AUTO_FREE struct sbx_mcp_operation *self = SBX_TAKE(*operation);
    if (!self)
        return;
    sbx_mcp_settle(self, NULL);
    json_decref(self->roots);
    json_decref(self->given);
    json_decref(self->answer);
    free(self->default_sandbox);
}

bool sbx_mcp_reads_host(struct sbx_mcp_tool tool, const json_t *arguments)
{
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)arguments, name, value) {
        const struct sbx_param *param = sbx_mcp_find_param(tool.op, name);
        if (param && (param->traits & SBX_HOST_INPUT ||
                      (param == &sbx_param_image &&
                       sbx_starts_with(sbx_json_text(arguments, name), SBX_LAYOUT_PREFIX))))
            return true;
    }
    return tool.declared->traits & SBX_NEEDS_ROOTS;
}

static void note_progress(void *user, const char *text)
{
    struct sbx_mcp_operation *self = user;
    SBX_LOCKED(&self->server->mutex);
    snprintf(self->progress, sizeof self->progress, "%s", text);
    self->progress_count++;
    sbx_wake_all(&self->server->changed);
}

static void adopt(void *user, struct sbx_session *session)
{
    struct sbx_mcp_operation *self = user;
    sbx_mcp_adopt(&self->server->sandboxes, session, sbx_mcp_owner(self->server));
}

/* The sandbox becomes the default, and needs no connection to stay alive. */
static void remember(void *user, struct sbx_session *session)
{
    sbx_peer_close(SBX_TAKE(session->peer));
    adopt(user, session);
}

static void make_remote_context(struct sbx_mcp_operation *self)
{
    struct sbx_context *context = &self->context;
    *context = self->server->remote;
    context->config = &self->server->config;
    context->cancel = &self->cancel;
    context->default_sandbox = self->default_sandbox;
    context->user = self;
    context->on_progress = note_progress;
    context->on_keep = remember;
    context->output_limit = OUTPUT_LIMIT;
}

static void make_context(struct sbx_mcp_operation *self)
{
    struct sbx_mcp *server = self->server;
    self->context = (struct sbx_context){
        .config = &server->config,
        .audience = SBX_FOR_MCP,
        .cancel = &self->cancel,
        .roots = self->roots,
        .roots_hint = json_array_size(self->roots) ? NULL : no_roots_hint,
        /* Some clients start their servers far from the project. */
        .base_folder = sbx_roots_allow(self->roots, ".")
                           ? NULL
                           : json_string_value(json_array_get(self->roots, 0)),
        .default_sandbox = self->default_sandbox,
        .spare = &server->sandboxes.spare,
        .user = self,
        .on_progress = note_progress,
        .on_keep = adopt,
        .output_limit = OUTPUT_LIMIT,
    };
}

/* Takes an argument out that is the server's to handle. `value` stays NULL if it was not given. */
static int take(json_t *given, const struct sbx_param *param, json_t **value, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *raw = json_incref(json_object_get(given, param->name));
    json_object_del(given, param->name);
    if (raw && !json_is_null(raw) && sbx_value_from_json(&param->type, raw, value, err) < 0)
        return sbx_fail_within(err, "%s", param->name);
    return 0;
}

/* If the operation has a `wait` of its own, only true and false are the server's. */
static int read_wait(struct sbx_mcp_operation *self, struct sbx_error *err)
{
    static const char *const words[] = {"true", "false", NULL};
    const json_t *raw = json_object_get(self->given, "wait");
    bool is_switch =
        json_is_boolean(raw) || sbx_matches_one_of(sbx_json_text(self->given, "wait"), words);
    SBX_AUTO_JSON json_t *wait = NULL;
    if ((is_switch || !sbx_mcp_find_param(self->tool.op, "wait")) &&
        take(self->given, &sbx_mcp_param_wait, &wait, err) < 0)
        return -1;
    self->waits = !json_is_false(wait);
    return 0;
}

static int read_max_size(struct sbx_mcp_operation *self, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *size = NULL;
    if (self->tool.declared->traits & SBX_TAKES_PICTURE &&
        take(self->given, &sbx_mcp_param_max_size, &size, err) < 0)
        return -1;
    self->longest_side = size ? (int)json_integer_value(size) : SBX_USUAL_PICTURE;
    return 0;
}

/* Windows Sandbox's own name for the opposite of no_gpu: a boolean, or its words for a switch. */
static int read_vgpu(struct sbx_mcp_operation *self, struct sbx_error *err)
{
    struct sbx_param vgpu = {"vGpu", .type = {SBX_BOOL}};
    if (sbx_json_string(self->given, vgpu.name))
        vgpu.type = (struct sbx_type){SBX_CHOICE, sbx_switch_choices};
    SBX_AUTO_JSON json_t *value = NULL;
    if (sbx_mcp_find_param(self->tool.op, "no_gpu") && take(self->given, &vgpu, &value, err) < 0)
        return -1;
    if (json_is_false(value) || sbx_equal(json_string_value(value), "disable"))
        sbx_json_set_bool(self->given, "no_gpu", true);
    return 0;
}

static int move_to_desktop(struct sbx_view view, int64_t *x, int64_t *y, struct sbx_error *err)
{
    if (sbx_view_to_desktop(view.x, *x, x) && sbx_view_to_desktop(view.y, *y, y))
        return 0;
    sbx_fail(err, SBX_INVALID_REQUEST, "that point is outside the last screenshot, which is %dx%d",
             view.x.shown, view.y.shown);
    return sbx_hint(err,
                    "take a new screenshot, or pass screen: true for the desktop's coordinates");
}

static int read_point(struct sbx_mcp_operation *self, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *on_screen = NULL;
    SBX_AUTO_JSON json_t *args = NULL;
    if (take(self->given, &sbx_mcp_param_screen, &on_screen, err) < 0 ||
        sbx_op_validate(self->tool.op, &self->context, self->given, &args, err) < 0)
        return -1;
    const char *named = sbx_json_string(args, "sandbox");
    SBX_AUTO_FREE char *id = NULL;
    struct sbx_mcp_sandboxes *sandboxes = &self->server->sandboxes;
    struct sbx_view view;
    if (sbx_select_sandbox(&self->context, named ? named : self->default_sandbox, &id, err) < 0)
        return -1;
    if (json_is_true(on_screen) || !sbx_mcp_recall_view(sandboxes, id, &view))
        return 0;

    int64_t x = sbx_json_int(args, "x", -1);
    int64_t y = sbx_json_int(args, "y", -1);
    if (move_to_desktop(view, &x, &y, err) < 0)
        return -1;
    sbx_json_set_int(self->given, "x", x);
    sbx_json_set_int(self->given, "y", y);
    if (!sbx_parse_point(sbx_json_text(args, "to"), &x, &y))
        return 0;
    if (move_to_desktop(view, &x, &y, err) < 0)
        return -1;
    json_object_set_new(self->given, "to",
                        sbx_json_format("%lld,%lld", (long long)x, (long long)y));
    return 0;
}

static int check(const struct sbx_mcp_operation *self, const json_t *given, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *args = NULL;
    SBX_AUTO_JSON json_t *as_agent = NULL;
    struct sbx_context agent = self->context;
    agent.audience = SBX_FOR_MCP;
    /* Over HTTP a client has only the rights that an agent and a remote caller share. */
    if (self->tool.is_remote && sbx_op_validate(self->tool.op, &agent, given, &as_agent, err) < 0)
        return -1;
    return sbx_op_validate(self->tool.op, &self->context, given, &args, err);
}

/* All are checked first, so that a slip in the last leaves nothing half done. */
static int read_steps(struct sbx_mcp_operation *self, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *common = SBX_TAKE(self->given);
    SBX_AUTO_JSON json_t *steps = json_incref(json_object_get(common, "steps"));
    json_object_del(common, "steps");
    if (json_array_size(steps) == 0 || json_array_size(steps) > MOST_STEPS)
        return sbx_fail(err, SBX_INVALID_REQUEST, "steps: expected an array of 1 to %d objects",
                        MOST_STEPS);
    self->given = json_array();
    size_t index = 0;
    json_t *step = NULL;
    json_array_foreach(steps, index, step) {
        SBX_AUTO_JSON json_t *given = json_copy(common);
        if (json_object_get(step, "sandbox") || json_object_update(given, step) < 0)
            return sbx_fail(err, SBX_INVALID_REQUEST,
                            "step %zu: expected an object, without a sandbox of its own",
                            index + 1);
        if (check(self, given, err) < 0)
            return sbx_fail_within(err, "step %zu", index + 1);
        if (json_array_append(self->given, given) < 0)
            return sbx_fail_memory(err);
    }
    return 0;
}

int sbx_mcp_prepare(struct sbx_mcp *server, struct sbx_mcp_tool tool, const json_t *arguments,
                    json_t *roots, struct sbx_mcp_operation **out, struct sbx_error *err)
{
    SBX_AUTO_OPERATION struct sbx_mcp_operation *self = malloc(sizeof *self);
    if (!self)
        return sbx_fail_memory(err);
    *self = (struct sbx_mcp_operation){server, tool, .began = sbx_now(),
                                       .roots = roots ? json_incref(roots) : json_array(),
                                       .given = json_deep_copy(arguments)};
    if (!self->roots || !self->given)
        return sbx_fail_memory(err);
    snprintf(self->id, sizeof self->id, "op-%08x", (unsigned)sbx_random());
    self->default_sandbox = sbx_mcp_default_sandbox(&server->sandboxes);
    (tool.is_remote ? make_remote_context : make_context)(self);

    unsigned traits = tool.declared->traits;
    if (traits & SBX_TAKES_STEPS && json_is_null(json_object_get(self->given, "steps")))
        json_object_del(self->given, "steps");
    if (read_wait(self, err) < 0 || read_max_size(self, err) < 0 || read_vgpu(self, err) < 0 ||
        (traits & SBX_TAKES_POINT && read_point(self, err) < 0))
        return -1;
    bool has_steps = traits & SBX_TAKES_STEPS && json_object_get(self->given, "steps");
    if ((has_steps ? read_steps(self, err) : check(self, self->given, err)) < 0)
        return -1;
    *out = SBX_TAKE(self);
    return 0;
}
