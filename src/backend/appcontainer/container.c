#include "backend/appcontainer/container.h"

#include "backend/appcontainer/journal.h"
#include "base/debug.h"
#include "base/path.h"
#include "base/text.h"

enum {
    LARGEST_INJECTED = 64 << 20,
    LONGEST_LAST_WORDS = 4096,
};

struct container {
    struct sbx_machine machine;
    const struct sbx_container_calls *calls;
    const json_t *policy;
    struct sbx_container_plan plan;
    struct sbx_lease lease;
    struct sbx_confined *guest;
    char *log;
    json_t *capabilities;
    json_t *refused; /* the paths of optional grants that Windows would not make */

    struct sbx_mutex mutex;
    struct sbx_workspace *workspace;
    size_t commands; /* under way, though perhaps without a process yet */
};

static bool hides_something(const struct sbx_workspace *workspace, const json_t *policy)
{
    for (size_t i = 0; i < workspace->mount_count; i++)
        if (workspace->mounts[i].kind == SBX_MOUNT_HIDDEN &&
            sbx_folder_holds(workspace->path, workspace->mounts[i].at))
            return true;
    size_t index = 0;
    const json_t *denied = NULL;
    json_array_foreach(json_object_get(policy, "deny"), index, denied)
        if (sbx_folder_holds(workspace->path, json_string_value(denied)) &&
            sbx_exists(json_string_value(denied)))
            return true;
    return false;
}

/* Nothing can be hidden within a granted folder, so a read-only workspace with denied files is a
 * copy without them, which the plan then keeps read-only. */
static int prepare_workspace(struct container *self, const struct sbx_boot *boot,
                             struct sbx_error *err)
{
    struct sbx_workspace_request request = {self->policy, boot->home, boot->run,
                                            .cancel = boot->cancel};
    if (sbx_workspace_prepare(&request, &self->workspace, err) < 0)
        return -1;
    if (!sbx_equal(self->workspace->mode, "read-only") ||
        !hides_something(self->workspace, self->policy))
        return 0;
    sbx_workspace_close(&self->workspace);
    SBX_AUTO_JSON json_t *as_copy = json_copy((json_t *)self->policy);
    if (json_object_set_new(as_copy, "workspace_mode", json_string("copy")) < 0)
        return sbx_fail_memory(err);
    request.policy = as_copy;
    json_array_append_new(
        boot->spec->notes,
        json_string("The workspace is a read-only copy, to leave out what is denied."));
    return sbx_workspace_prepare(&request, &self->workspace, err);
}

static int put_file(const char *path, const struct sbx_buf *bytes, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_path_parent(path);
    return sbx_make_folders(folder, err) < 0 ? -1 : sbx_replace_file(path, bytes, err);
}

static int furnish(const struct sbx_container_plan *plan, struct sbx_error *err)
{
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(plan->folders, index, item)
        if (sbx_make_folders(json_string_value(item), err) < 0)
            return -1;
    const char *path = NULL;
    json_object_foreach(plan->texts, path, item) {
        SBX_AUTO_BUF struct sbx_buf bytes = {0};
        sbx_buf_add_text(&bytes, json_string_value(item));
        if (put_file(path, &bytes, err) < 0)
            return -1;
    }
    json_array_foreach(plan->copies, index, item) {
        SBX_AUTO_BUF struct sbx_buf bytes = {0};
        if (sbx_read_file(sbx_json_text(item, "from"), LARGEST_INJECTED, &bytes, err) < 0 ||
            put_file(sbx_json_text(item, "to"), &bytes, err) < 0)
            return sbx_fail_within(err, "inject");
    }
    return 0;
}

static int hold_capability(struct container *self, const char *capability, struct sbx_error *err)
{
    return json_array_append_new(self->capabilities, json_string(capability)) < 0
               ? sbx_fail_memory(err)
               : 0;
}

static int grant_lasting(struct container *self, struct sbx_grants *journal,
                         const struct sbx_boot *boot, const struct sbx_grant *grant,
                         struct sbx_error *err)
{
    const char *capability = sbx_grants_find(journal, grant);
    if (!capability && grant->access != SBX_ACCESS_PASS) {
        SBX_AUTO_FREE char *text = sbx_format("opening %s to sandboxes, once", grant->path);
        boot->progress(boot->context, text ? text : "");
    }
    if (capability || sbx_grants_make(journal, grant, &capability, err) == 0)
        return hold_capability(self, capability, err);
    if (!grant->is_optional)
        return -1;
    sbx_debug(SBX_DEBUG_INFO, "%s", err->message);
    if (grant->access != SBX_ACCESS_PASS)
        json_array_append_new(self->refused, sbx_json_from_text(grant->path));
    return 0;
}

static int take_lease(struct container *self, const struct sbx_container_host *host,
                      const struct sbx_boot *boot, struct sbx_error *err)
{
    SBX_AUTO_GRANTS struct sbx_grants journal = {0};
    if (sbx_grants_open(host->calls, host->journal, boot->cancel, &journal, err) < 0 ||
        sbx_grants_lease(&journal, &self->plan, &self->lease, err) < 0)
        return -1;
    for (size_t i = 0; i < self->plan.grant_count; i++)
        if (!self->plan.grants[i].is_own &&
            (sbx_cancel_check(boot->cancel, err) < 0 ||
             grant_lasting(self, &journal, boot, &self->plan.grants[i], err) < 0))
            return -1;
    return 0;
}

/* To a capability that no later sandbox will have, though it has the same container. */
static int grant_own(struct container *self, struct sbx_error *err)
{
    SBX_AUTO_FREE char *capability = sbx_new_capability();
    if (hold_capability(self, capability, err) < 0)
        return -1;
    for (size_t i = 0; i < self->plan.grant_count; i++)
        if (self->plan.grants[i].is_own &&
            sbx_grant_checked(self->calls, &self->plan.grants[i], capability, err) < 0)
            return -1;
    return 0;
}

static bool has_unplanned_network(const json_t *held, enum sbx_network network)
{
    /* The internet, serving it, and private networks. */
    static const char *const networks[] = {SBX_CAPABILITY_INTERNET, "S-1-15-3-2", "S-1-15-3-3",
                                           NULL};
    for (size_t i = 0; i < json_array_size(held); i++)
        if (sbx_matches_one_of(json_string_value(json_array_get(held, i)),
                               networks + (network == SBX_NETWORK_ON)))
            return true;
    return false;
}

/* A system may accept the request for a container and start an ordinary process. */
static int check_confined(const json_t *process, const char *container, enum sbx_network network,
                          struct sbx_error *err)
{
    const json_t *held = json_object_get(process, "capabilities");
    const char *flaw = NULL;
    if (!sbx_equal(sbx_json_string(process, "container"), container))
        flaw = "outside its AppContainer";
    else if (!sbx_json_bool(process, "in_job"))
        flaw = "outside its job";
    else if (!json_is_array(held) || has_unplanned_network(held, network))
        flaw = "with more network than was asked for";
    if (!flaw)
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "Windows made the guest %s, so it was never let run", flaw);
    return sbx_hint(err,
                    "use --backend windows-sandbox, and report this with `sbx doctor`'s output");
}

static int start_guest(struct container *self, const struct sbx_container_host *host,
                       const struct sbx_boot *boot, struct sbx_stream **out, struct sbx_error *err)
{
    const struct sbx_container_calls *calls = host->calls;
    SBX_AUTO_FREE char *container = NULL;
    /* A profile that a killed sandbox left would pass its files on to this one. */
    if (calls->delete_profile(self->lease.name, err) < 0 ||
        calls->create_profile(self->lease.name, &container, err) < 0 ||
        hold_capability(self, SBX_CAPABILITY_STATION, err) < 0 ||
        (boot->spec->network == SBX_NETWORK_ON &&
         hold_capability(self, SBX_CAPABILITY_INTERNET, err) < 0))
        return -1;
    /* The guest moves to the workspace when it is greeted. */
    struct sbx_confinement confinement = {container,   self->capabilities, self->plan.limits,
                                          host->guest, self->log,          boot->spec->unenforced};
    SBX_AUTO_STREAM struct sbx_stream *channel = NULL;
    if (calls->create_suspended(&confinement, &self->guest, &channel, err) < 0)
        return -1;
    SBX_AUTO_JSON json_t *process = calls->inspect(self->guest);
    if (check_confined(process, container, boot->spec->network, err) < 0 ||
        calls->resume(self->guest, err) < 0)
        return -1;
    boot->audit(boot->log, "confined",
                json_pack("{s:s, s:s}", "container", self->lease.name, "sid", container));
    *out = SBX_TAKE(channel);
    return 0;
}

static int describe(struct container *self, struct sbx_spec *spec, struct sbx_error *err)
{
    const struct sbx_container_plan *plan = &self->plan;
    bool is_read_only = !sbx_plan_find(plan, plan->folder, SBX_ACCESS_WRITE);
    json_array_extend(spec->unenforced, plan->unenforced);
    self->machine.greeting =
        json_pack("{s:s, s:O}", "workdir", plan->folder, "env", plan->variables);
    self->machine.facts = json_pack(
        "{s:{s:s, s:s, s:s}, s:s, s:s, s:O, s:O}", "workspace", "path", self->workspace->path,
        "mode", is_read_only ? "read-only" : self->workspace->mode, "folder", plan->folder, "home",
        plan->home, "container", self->lease.name, "tools", plan->tools, "refused", self->refused);
    return self->machine.greeting && self->machine.facts ? 0 : sbx_fail_memory(err);
}

int sbx_container_start(const struct sbx_container_host *host, const struct sbx_boot *boot,
                        struct sbx_machine **machine, struct sbx_stream **channel,
                        struct sbx_error *err)
{
    struct container *self = malloc(sizeof *self);
    if (!self)
        return sbx_fail_memory(err);
    *self = (struct container){.calls = host->calls,
                               .policy = boot->spec->policy,
                               .log = sbx_path_join(boot->folder, "guest.log"),
                               .capabilities = json_array(),
                               .refused = json_array()};
    *machine = &self->machine;
    snprintf(self->machine.system, sizeof self->machine.system, "%s", host->system);
    if (sbx_container_admit(self->policy, err) < 0 || sbx_make_folders(host->journal, err) < 0 ||
        prepare_workspace(self, boot, err) < 0)
        return -1;
    if (self->workspace->reason)
        json_array_append_new(boot->spec->notes, json_string(self->workspace->reason));
    struct sbx_container_request request = {
        boot,        self->workspace,  host->journal,
        host->guest, host->processors, host->calls->is_open_to_all};
    if (sbx_container_plan(&request, &self->plan, err) < 0 || furnish(&self->plan, err) < 0 ||
        take_lease(self, host, boot, err) < 0 || grant_own(self, err) < 0 ||
        sbx_workspace_begin(self->workspace, &(bool){false}, err) < 0 ||
        describe(self, boot->spec, err) < 0)
        return -1;
    return start_guest(self, host, boot, channel, err);
}

int sbx_container_before_command(struct sbx_machine *machine, struct sbx_error *err)
{
    struct container *self = (struct container *)machine;
    SBX_LOCKED(&self->mutex);
    bool is_idle = self->commands++ == 0 && self->calls->count_processes(self->guest) == 1;
    return sbx_container_check_denied(&self->plan, self->policy, err) < 0
               ? -1
               : sbx_workspace_refresh(self->workspace, is_idle, err);
}

int sbx_container_after_command(struct sbx_machine *machine, struct sbx_error *err)
{
    struct container *self = (struct container *)machine;
    SBX_LOCKED(&self->mutex);
    self->commands -= self->commands > 0;
    return sbx_workspace_note(self->workspace, err);
}

void sbx_container_add_last_words(struct sbx_machine *machine, struct sbx_buf *out)
{
    sbx_read_file(((struct container *)machine)->log, LONGEST_LAST_WORDS, out, NULL);
}

static void release(struct container *self)
{
    struct sbx_error err;
    if (self->guest) {
        self->calls->end(self->guest);
        if (sbx_workspace_finish(self->workspace, &err) < 0)
            sbx_debug(SBX_DEBUG_INFO, "%s", err.message);
    }
    sbx_workspace_close(&self->workspace);
    sbx_lease_release(&self->lease);
    sbx_container_plan_free(&self->plan);
    json_decref(self->capabilities);
    json_decref(self->refused);
    json_decref(self->machine.greeting);
    json_decref(self->machine.facts);
    free(self->log);
    free(self);
}

void sbx_container_destroy(const struct sbx_container_host *host, struct sbx_machine *machine)
{
    if (machine)
        release((struct container *)machine);
    /* Whoever has the journal now sweeps when their own sandbox ends, so there is no waiting. */
    struct sbx_cancel no_waiting = {.requested = true};
    SBX_AUTO_GRANTS struct sbx_grants journal = {0};
    struct sbx_error err;
    if (sbx_grants_open(host->calls, host->journal, &no_waiting, &journal, &err) < 0 ||
        sbx_grants_sweep(&journal, &err) < 0)
        sbx_debug(SBX_DEBUG_INFO, "%s", err.message);
}

int sbx_container_revoke_grants(const struct sbx_container_host *host,
                                const struct sbx_cancel *cancel, json_t *result,
                                struct sbx_error *err)
{
    SBX_AUTO_GRANTS struct sbx_grants journal = {0};
    if (!sbx_exists(host->journal))
        return 0;
    return sbx_grants_open(host->calls, host->journal, cancel, &journal, err) < 0 ||
                   sbx_grants_sweep(&journal, err) < 0
               ? -1
               : sbx_grants_revoke(&journal, cancel, result, err);
}
