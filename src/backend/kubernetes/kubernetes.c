/* Commands in a pod of any image. */
#include "backend/kubernetes/kubernetes.h"

#include "backend/kubernetes/desktop.h"
#include "backend/kubernetes/judge.h"
#include "backend/kubernetes/machine.h"
#include "backend/kubernetes/owner.h"
#include "base/clock.h"
#include "base/posix/fd.h"
#include "base/text.h"
#include "workspace/workspace.h"

static const char *image_of(const struct sbx_spec *spec)
{
    const char *asked = sbx_json_string(json_object_get(spec->policy, "image"), "name");
    return asked ? asked : sbx_json_string(spec->cluster, "image");
}

static int kubernetes_probe(struct sbx_spec *spec, struct sbx_error *err)
{
    const char *lack = NULL;
    if (json_array_size(json_object_get(spec->policy, "ro")) ||
        json_array_size(json_object_get(spec->policy, "rw")))
        lack = "a host path (--ro, --rw)";
    if (sbx_equal(sbx_json_string(spec->policy, "mirror_env"), "full") ||
        sbx_json_bool(spec->policy, "tools_alone"))
        lack = "a choice of the host's tools";
    if (sbx_json_at(spec->policy, "image", "layout"))
        lack = "an image that is in no registry";
    if (lack) {
        sbx_fail(err, SBX_UNSUPPORTED, "a pod cannot have %s", lack);
        return sbx_hint(err, "it has its image, its workspace, and what --inject copies in");
    }
    if (!image_of(spec)) {
        sbx_fail(err, SBX_INVALID_REQUEST, "a pod needs an image");
        return sbx_hint(err, "give --image, or set kubernetes_image");
    }
    return sbx_pod_machine_probe(spec, err);
}

static json_t *environment_of(const struct sbx_pod_machine *self, const json_t *policy)
{
    json_t *variables =
        json_pack("{s:s, s:s}", "PATH", "/usr/local/bin:/usr/bin:/bin", "LANG", "C.UTF-8");
    json_object_update(variables, json_object_get(self->inside, "env"));
    json_object_update_new(variables, json_pack("{s:s, s:s, s:s}", "HOME", SBX_POD_HOME, "USER",
                                                "user", "PWD", SBX_EMPTY_WORKSPACE));
    json_object_update(variables, sbx_json_at(self->machine.greeting, "proxy", "env"));
    json_object_update(variables, json_object_get(policy, "env"));
    json_object_update(variables, json_object_get(policy, "secrets"));
    return variables;
}

static int kubernetes_start(const struct sbx_boot *boot, struct sbx_machine **machine,
                            struct sbx_stream **channel, struct sbx_error *err)
{
    const json_t *policy = boot->spec->policy;
    struct sbx_pod_machine *self = calloc(1, sizeof *self);
    if (!self)
        return sbx_fail_memory(err);
    *machine = &self->machine;
    if (sbx_pod_machine_start(self, boot, image_of(boot->spec), err) < 0)
        return -1;
    snprintf(self->machine.system, sizeof self->machine.system, "Linux %.50s",
             sbx_json_text(self->inside, "kernel"));
    json_object_update_new(self->machine.greeting,
                           json_pack("{s:o, s:b, s:I}", "env", environment_of(self, policy),
                                     "in_container", true, "most_processes",
                                     (json_int_t)sbx_json_int(policy, "pids", 0)));
    json_object_update_new(self->machine.facts,
                           json_pack("{s:{s:s, s:s}, s:s}", "workspace", "path",
                                     SBX_EMPTY_WORKSPACE, "mode", "copy", "home", SBX_POD_HOME));
    struct sbx_call *call = NULL;
    int socket = -1;
    if (sbx_call_start(sbx_pod_peer(self->connection), "channel", NULL,
                       (struct sbx_patience){.deadline = SBX_NEVER}, &call, err) < 0 ||
        sbx_pod_carry(self->connection, call, &socket, 1, err) < 0)
        return -1;
    return sbx_stream_from_fd(socket, channel, err);
}

static void kubernetes_destroy(const char *folder, struct sbx_machine *machine)
{
    sbx_pod_machine_stop(folder, (struct sbx_pod_machine *)machine);
    free(machine);
}

static void kubernetes_add_activity(struct sbx_machine *machine, json_t *record)
{
    sbx_egress_add_activity(((struct sbx_pod_machine *)machine)->egress, record);
}

const struct sbx_backend sbx_backend_kubernetes = {
    .name = "kubernetes",
    .summary = "Any image, in a pod of your cluster",
    .isolation = "container",
    .networks = SBX_POD_NETWORKS,
    .limits_memory = true,
    .many_at_once = true,
    .takes_policy = true,
    .is_posix = true,
    .is_elsewhere = true,
    .can_revive = true,
    .desktop = &sbx_backend_kubernetes_desktop,
    .probe = kubernetes_probe,
    .start = kubernetes_start,
    .destroy = kubernetes_destroy,
    .add_activity = kubernetes_add_activity,
    .dial = sbx_pod_machine_dial,
    .listening_ports = sbx_pod_machine_listening_ports,
    .check_machine = sbx_pod_machine_check,
    .remove_orphans = sbx_owner_remove_orphans,
    .diagnose = sbx_pod_machine_diagnose,
};
