/* checkpoint and fork */
#include "sandbox/checkpoints.h"
#include "base/text.h"
#include "flow/carry.h"
#include "ops/policy.h"
#include "ops/table.h"
#include "report/terminal.h"
#include "sandbox/family.h"
#include "sandbox/state.h"
#include "workspace/layer_store.h"

enum {
    MOST_FORKS = 64
};

const struct sbx_param sbx_param_from = {
    "from", "CHECKPOINT", "Start with a checkpoint's files, not clean", .audience = SBX_FOR_AGENTS};
const struct sbx_param sbx_param_parent = {
    "parent", "ID|NAME", "Make it a child, with that sandbox's policy and project folder",
    .audience = SBX_FOR_AGENTS};

static const struct sbx_param name = {"name", "NAME", "What to call it", .traits = SBX_POSITIONAL,
                                      .audience = SBX_FOR_AGENTS};
static const struct sbx_param list = {
    "list", NULL, "List the checkpoints", {SBX_BOOL}, .audience = SBX_FOR_AGENTS};
static const struct sbx_param removed = {"remove", "NAME", "Remove a checkpoint",
                                         .audience = SBX_FOR_AGENTS};
static const struct sbx_param count = {"count",
                                       "N",
                                       "How many",
                                       {SBX_INTEGER, .least = 1, .most = MOST_FORKS},
                                       .audience = SBX_FOR_AGENTS,
                                       .fallback = "1"};
static const struct sbx_param stem = {"name", "NAME", "Call it NAME, or several NAME-1, NAME-2…",
                                      .audience = SBX_FOR_AGENTS};
static const struct sbx_param network = {"network",
                                         "MODE",
                                         "Less network access than the parent has",
                                         {SBX_CHOICE, sbx_network_choices},
                                         .audience = SBX_FOR_AGENTS};

/* `of_cargo` is what to say of a workspace that was copied in. */
static json_t *describe_sealing(const json_t *origin, const char *of_cargo)
{
    json_t *notes =
        json_pack("[s]", "The sandbox's processes were ended; it goes on with its files.");
    const char *folder = sbx_json_string(json_object_get(origin, "workspace"), "source");
    if (json_object_get(origin, "cargo"))
        json_array_append_new(notes, json_string(of_cargo));
    else if (folder)
        json_array_append_new(
            notes, sbx_json_format("The host's %s is not frozen: edits there still show through.",
                                   folder));
    return notes;
}

static int save(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const struct sbx_context *context = request->context;
    const char *chosen = sbx_json_text(request->args, "name");
    SBX_AUTO_SESSION struct sbx_session *session = NULL;
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    SBX_AUTO_JSON json_t *origin = NULL;
    json_t *saved = NULL;
    if (sbx_checkpoint_check_name(sbx_config_text(context->config, SBX_SET_HOME), chosen, err) <
            0 ||
        sbx_open_sandbox(context, request->args, &session, err) < 0 ||
        sbx_backend_check_seals(session->backend, err) < 0)
        return -1;
    sbx_progress(context, "sealing its files");
    if (sbx_session_seal(session, &call, &origin, err) < 0 ||
        sbx_call_finish(call, NULL, err) < 0 ||
        sbx_checkpoint_save(context, session, chosen, origin, &saved, err) < 0)
        return -1;
    json_t *notes = describe_sealing(
        origin, "Its workspace is left out: each sandbox from it gets a new copy of the project.");
    return sbx_json_give(json_pack("{s:s, s:s, s:o, s:o}", "sandbox", session->id, "backend",
                                   session->backend->name, "checkpoint", saved, "notes", notes),
                         result, err);
}

static int remove_one(const char *home, const char *chosen, json_t **result, struct sbx_error *err)
{
    if (sbx_checkpoint_remove(home, chosen, err) < 0)
        return -1;
    json_t *done = json_pack("{s:s, s:[]}", "removed", chosen, "notes");
    if (sbx_layers_collect(home, NULL, err) < 0)
        sbx_json_append(done, "notes", sbx_json_format("No space was freed: %s.", err->message));
    return sbx_json_give(done, result, err);
}

static int checkpoint(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const char *unwanted = sbx_json_string(request->args, "remove");
    json_t *all = NULL;
    if (unwanted)
        return remove_one(sbx_config_text(request->context->config, SBX_SET_HOME), unwanted, result,
                          err);
    if (!sbx_json_bool(request->args, "list"))
        return save(request, result, err);
    return sbx_checkpoint_list(request->context, &all, err) < 0
               ? -1
               : sbx_json_give(json_pack("{s:o}", "checkpoints", all), result, err);
}

static int check_checkpoint(const json_t *args, struct sbx_error *err)
{
    int actions = !!sbx_json_string(args, "name") + sbx_json_bool(args, "list") +
                  !!sbx_json_string(args, "remove");
    if (actions == 1)
        return 0;
    sbx_fail(err, SBX_INVALID_REQUEST, "give one of a name, --list and --remove");
    return sbx_hint(err, "for example: sbx checkpoint ready");
}

static void render_list(const json_t *all, struct sbx_buf *out)
{
    if (!json_array_size(all))
        sbx_line(out, "There are no checkpoints.");
    else
        sbx_line(out, "%-20s %-8s %-20s %s", "CHECKPOINT", "BACKEND", "MADE (UTC)", "WORKSPACE");
    size_t index = 0;
    const json_t *one = NULL;
    json_array_foreach(all, index, one) {
        sbx_line(out, "%-20s %-8s %-20.19s %s", sbx_json_text(one, "name"),
                 sbx_json_text(one, "backend"), sbx_json_text(one, "created_at"),
                 sbx_json_text(one, "workspace"));
        if (!sbx_json_bool(one, "usable"))
            sbx_line(out, "  unusable: %s", sbx_json_text(one, "problem"));
    }
}

static void render_checkpoint(const json_t *result, struct sbx_buf *out)
{
    const char *saved = sbx_json_string(json_object_get(result, "checkpoint"), "name");
    if (saved)
        sbx_line(out, "Saved checkpoint %s; start from it with --from %s", saved, saved);
    else if (sbx_json_string(result, "removed"))
        sbx_line(out, "Removed checkpoint %s", sbx_json_text(result, "removed"));
    else
        render_list(json_object_get(result, "checkpoints"), out);
    sbx_note_lines(out, result);
}

const struct sbx_op sbx_op_checkpoint = {
    .name = "checkpoint",
    .group = SBX_GROUP_SANDBOXES,
    .summary = "Keep a sandbox's files under a name, for others to start from",
    .details = "On Wine that includes the registry. The sandbox's processes end, and it goes on "
               "with its files. The host's project folder is not frozen.",
    .examples =
        SBX_LIST("sbx checkpoint ready", "sbx checkpoint --list", "sbx checkpoint --remove ready"),
    .params = SBX_PARAMS(&name, &list, &removed, &sbx_param_sandbox),
    .audience = SBX_FOR_AGENTS,
    .on_server = true,
    .check = check_checkpoint,
    .run = checkpoint,
    .render = render_checkpoint,
    .tools = SBX_TOOLS({"checkpoint", SBX_TOOLSET_CODE, SBX_DESTRUCTIVE | SBX_MAY_TAKE_LONG,
                        "Ends its processes."}),
    .fields = SBX_FIELDS({"checkpoint", "object"}, {"checkpoints", "array"}),
};

struct birth {
    struct sbx_context context;
    json_t *plan;
    struct sbx_thread *thread;
    struct sbx_session *session;
    struct sbx_error err;
};

struct litter {
    struct birth *births;
    size_t count;
};

/* Those that have not been handed over end here, so a fork makes all or none. */
static void litter_free(struct litter *litter)
{
    for (size_t i = 0; i < litter->count; i++) {
        sbx_session_close(&litter->births[i].session);
        json_decref(litter->births[i].plan);
    }
    free(litter->births);
}

static int check_name(const char *home, const char *called, struct sbx_error *err)
{
    SBX_AUTO_FREE char *namesake = NULL;
    if (!called || sbx_state_select(home, called, &namesake, err) < 0)
        return sbx_check_sandbox_name(called, err);
    sbx_fail(err, SBX_CONFLICT, "sandbox %s is already named %s", namesake, called);
    return sbx_hint(err, "pick another name, or run `sbx stop --sandbox %s`", called);
}

/* A guest that has been given a file cannot be kept from it. */
static int check_cargo_fits(const char *home, const struct sbx_session *parent, const json_t *plan,
                            struct sbx_error *err)
{
    static const char *const fixed[] = {"deny", "deny_names", "workspace_mode"};
    if (!sbx_workspace_is_carried(parent->folder))
        return 0;
    SBX_AUTO_JSON json_t *record = sbx_state_read_record(home, parent->id);
    for (size_t i = 0; i < SBX_COUNT(fixed); i++) {
        if (json_equal(json_object_get(json_object_get(record, "policy"), fixed[i]),
                       json_object_get(json_object_get(plan, "policy"), fixed[i])))
            continue;
        sbx_fail(err, SBX_UNSUPPORTED,
                 "on the %s backend, a fork has all of its parent's workspace",
                 parent->backend->name);
        return sbx_hint(err, "`sbx create --parent` copies the project anew, and can deny more");
    }
    return 0;
}

/* Whatever can be refused is refused here, before the parent's processes end. */
static int plan_litter(const struct sbx_request *request, struct litter *litter,
                       struct sbx_error *err)
{
    const char *home = sbx_config_text(request->context->config, SBX_SET_HOME);
    const char *called = sbx_json_string(request->args, "name");
    size_t wanted = (size_t)sbx_json_int(request->args, "count", 1);
    SBX_AUTO_JSON json_t *plan = NULL;
    if (sbx_backend_check_seals(request->session->backend, err) < 0 ||
        sbx_plan_child(request->context, request->session, request->args, &plan, err) < 0 ||
        check_cargo_fits(home, request->session, plan, err) < 0)
        return -1;
    if (!(litter->births = calloc(wanted, sizeof *litter->births)))
        return sbx_fail_memory(err);
    while (litter->count < wanted) {
        struct birth *birth = &litter->births[litter->count++];
        *birth = (struct birth){*request->context, json_deep_copy(plan)};
        birth->context.on_progress = NULL;
        if (called && wanted > 1)
            json_object_set_new(birth->plan, "name",
                                sbx_json_format("%s-%zu", called, litter->count));
        if (check_name(home, sbx_json_string(birth->plan, "name"), err) < 0)
            return -1;
    }
    return 0;
}

static void give_birth(void *pointer)
{
    struct birth *birth = pointer;
    sbx_session_boot(&birth->context, birth->plan, &birth->session, &birth->err);
}

static int boot_litter(struct litter *litter, const json_t *origin, struct sbx_error *err)
{
    struct birth *const end = litter->births + litter->count;
    for (struct birth *birth = litter->births; birth < end; birth++) {
        json_object_set(birth->plan, "from", json_object_get(origin, "checkpoint"));
        if (json_object_set_new(birth->plan, "origin", json_deep_copy(origin)) < 0)
            sbx_fail_memory(&birth->err);
        else
            sbx_thread_start(give_birth, birth, &birth->thread, &birth->err);
    }
    int status = 0;
    for (struct birth *birth = litter->births; birth < end; birth++) {
        sbx_thread_join(birth->thread);
        if (!birth->session && status == 0) {
            *err = birth->err;
            status = sbx_fail_within(err, "no fork was made");
        }
    }
    return status;
}

/* What changes after this is found by each fork's own guest. */
static int seal_cargo(struct sbx_session *parent, json_t **sealed, struct sbx_error *err)
{
    if (!sbx_workspace_is_carried(parent->folder))
        return 0;
    return sbx_carry_back(parent, NULL, err) < 0 ? -1
                                                 : sbx_carried_seal(parent->folder, sealed, err);
}

static int share_cargo(const char *home, const struct litter *litter, const json_t *sealed,
                       struct sbx_error *err)
{
    for (size_t i = 0; sealed && i < litter->count; i++)
        if (sbx_carried_inherit(home, sealed, litter->births[i].session->folder, err) < 0)
            return sbx_fail_within(err, "no fork was made");
    return 0;
}

static int fork_sandbox(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    SBX_AUTO(litter_free) struct litter litter = {0};
    SBX_AUTO_CALL struct sbx_call *sealing = NULL;
    SBX_AUTO_JSON json_t *origin = NULL;
    SBX_AUTO_JSON json_t *cargo = NULL;
    SBX_AUTO_JSON json_t *forks = json_array();
    const char *home = sbx_config_text(request->context->config, SBX_SET_HOME);
    if (plan_litter(request, &litter, err) < 0)
        return -1;
    sbx_progress(request->context, "sealing its files");
    if (seal_cargo(request->session, &cargo, err) < 0 ||
        sbx_session_seal(request->session, &sealing, &origin, err) < 0)
        return -1;
    sbx_progress(request->context, "booting the forks");
    if (boot_litter(&litter, origin, err) < 0 || share_cargo(home, &litter, cargo, err) < 0 ||
        sbx_call_finish(sealing, NULL, err) < 0)
        return -1;
    for (size_t i = 0; i < litter.count; i++) {
        struct sbx_session *session = litter.births[i].session;
        session->is_fork = true;
        if (sbx_session_hand_over(request->context, session, err) < 0)
            return -1;
        json_array_append(forks, session->status);
    }
    json_t *notes = describe_sealing(
        origin, "The forks have its copy of the project, and not your edits since.");
    if (json_array_size(json_object_get(json_object_get(litter.births->plan, "policy"), "rw")))
        json_array_append_new(notes, json_string("All of them write to the same --rw paths."));
    return sbx_json_give(json_pack("{s:O, s:o}", "sandboxes", forks, "notes", notes), result, err);
}

static void render_forks(const json_t *result, struct sbx_buf *out)
{
    sbx_line(out, "Forks of %s:", sbx_json_text(result, "sandbox"));
    sbx_op_list.render(result, out);
    sbx_note_lines(out, result);
}

const struct sbx_op sbx_op_fork = {
    .name = "fork",
    .group = SBX_GROUP_SANDBOXES,
    .summary = "Branch a sandbox into independent ones that start with its files",
    .details = "The sandbox's processes end, and it goes on with its files. The forks are its "
               "children: they have its policy, which the options can only tighten, and they end "
               "when it does. The host's project folder is not frozen.",
    .examples = SBX_LIST("sbx fork --count 3 --name try", "sbx fork --offline --deny secrets"),
    .params =
        SBX_PARAMS(&count, &stem, &sbx_param_ttl, SBX_POLICY_PARAMS, &network, &sbx_param_offline,
                   &sbx_param_allow, &sbx_param_block, &sbx_param_publish, &sbx_param_sandbox),
    .audience = SBX_FOR_AGENTS,
    .on_sandbox = true,
    .on_server = true,
    .run = fork_sandbox,
    .render = render_forks,
    .tools = SBX_TOOLS({"fork", SBX_TOOLSET_CODE, SBX_DESTRUCTIVE | SBX_MAY_TAKE_LONG,
                        "Ends its processes. Reach a fork with `sandbox`."}),
    .fields = SBX_FIELDS({"sandboxes", "array"}),
};
