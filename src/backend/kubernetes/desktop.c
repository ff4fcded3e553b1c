/* Windows programs in a pod of the Wine image (packaging/wine-image/). That has Wine and the base
 * prefix; the guest's programs are sent when the pod starts, so they always match this sbx. */
#include "backend/kubernetes/desktop.h"

#include <fcntl.h>

#include "backend/kubernetes/machine.h"
#include "backend/wine/desktop.h"
#include "backend/wine/doctor.h"
#include "backend/wine/powershell.h"
#include "backend/wine/prefix.h"
#include "backend/wine/stubs.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/system.h"
#include "base/text.h"
#include "wire/powershell.h"
#include "wire/tree.h"

enum {
    STEP_TIMEOUT_MS = 120000
};

static const char how_to_build[] = "packaging/wine-image/ in sbx's source builds one";

struct desktop_machine {
    struct sbx_pod_machine pod;
    struct sbx_wine_desktop desktop;
};

static const char *image_of(const struct sbx_spec *spec)
{
    return sbx_json_string(spec->cluster, "wine_image");
}

static int desktop_probe(struct sbx_spec *spec, struct sbx_error *err)
{
    if (!image_of(spec)) {
        sbx_fail(err, SBX_UNSUPPORTED, "Windows programs in a pod need a Wine image");
        return sbx_hint(err, "name it in the kubernetes_wine_image setting; %s", how_to_build);
    }
    if (sbx_wine_check_guest(err) < 0 || sbx_pod_machine_probe(spec, err) < 0)
        return -1;
    sbx_wine_note_unused_settings(spec);
    json_array_append_new(spec->unenforced,
                          json_string("files: a program can replace the guest's own, in C:\\sbx, "
                                      "and Wine's, in this pod alone"));
    return 0;
}

static struct sbx_patience patience_of(const struct sbx_boot *boot)
{
    return (struct sbx_patience){boot->cancel, sbx_deadline_in(STEP_TIMEOUT_MS)};
}

/* A prefix of another recipe may have a runtime that a clean Windows lacks, and so pass an app. */
static int check_image(struct sbx_peer *peer, const struct sbx_boot *boot, json_t **wine,
                       struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *params =
        json_pack("{s:s}", "powershell", SBX_WINE_DRIVE_C "/" SBX_PWSH_FOLDER "/pwsh.exe");
    if (sbx_peer_ask(peer, "describe_wine", params, patience_of(boot), wine, err) < 0)
        return -1;
    const char *recipe = sbx_json_string(*wine, "recipe");
    if (sbx_equal(recipe, sbx_prefix_recipe().text))
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "%s %s", image_of(boot->spec),
             recipe ? "has a Wine prefix that another version of sbx made" : "is no Wine image");
    return sbx_hint(err, "%s", how_to_build);
}

/* `name` is a file of the guest's folder. */
static int send_file(struct sbx_peer *peer, const struct sbx_boot *boot, const char *name,
                     const char *destination, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_known_folder(SBX_FOLDER_GUEST);
    SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
    SBX_AUTO_JSON json_t *params = json_pack("{s:s, s:s}", "path", destination, "name", name);
    SBX_AUTO_TREE struct sbx_tree tree = {0};
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    if (sbx_tree_scan(path, &tree, err) < 0 ||
        sbx_call_start(peer, "push", params, patience_of(boot), &call, err) < 0)
        return -1;
    struct sbx_call_stream to = sbx_call_as_stream(call);
    return sbx_tree_send(&tree, &to.stream, err) < 0 || sbx_call_finish(call, NULL, err) < 0
               ? sbx_fail_within(err, "cannot send %s to the pod", name)
               : 0;
}

static int send_guest(struct sbx_peer *peer, const struct sbx_boot *boot, bool has_powershell,
                      struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_known_folder(SBX_FOLDER_GUEST);
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_list_folder(folder, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++)
        if (!sbx_equal(names.items[i], sbx_path_name(SBX_POD_GUEST)) &&
            send_file(peer, boot, names.items[i], SBX_WINE_GUEST_FOLDER, err) < 0)
            return -1;
    for (const char *const *stub = sbx_wine_powershell_stubs; has_powershell && *stub; stub++)
        if (send_file(peer, boot, SBX_POWERSHELL_ALIAS, *stub, err) < 0)
            return -1;
    return 0;
}

/* Returns the guest's channel. */
static int start_wine(struct desktop_machine *self, const struct sbx_boot *boot, const json_t *wine,
                      struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *command = sbx_wine_desktop_command(
        boot->spec, sbx_json_text(wine, "loader"), sbx_json_bool(wine, "has_powershell"));
    json_object_update_new(json_object_get(command, "env"),
                           json_pack("{s:s, s:s, s:s, s:s}", "HOME", SBX_POD_HOME, "USER", "user",
                                     "PATH", "/usr/bin:/bin", "LC_ALL", "C.UTF-8"));
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    struct sbx_message started;
    int sockets[SBX_POD_DESKTOP_SOCKETS];
    if (sbx_call_start(sbx_pod_peer(self->pod.connection), "desktop", command,
                       (struct sbx_patience){.deadline = SBX_NEVER}, &call, err) < 0 ||
        sbx_call_next(call, &started, err) < 0 ||
        sbx_pod_carry(self->pod.connection, SBX_TAKE(call), sockets, SBX_COUNT(sockets), err) < 0)
        return -1;
    self->desktop.log.fd = sockets[SBX_POD_DESKTOP_LOG];
    self->desktop.init = sockets[SBX_POD_DESKTOP_INIT];
    fcntl(self->desktop.log.fd, F_SETFL, O_NONBLOCK);
    return sockets[SBX_POD_DESKTOP_CHANNEL];
}

static int desktop_start(const struct sbx_boot *boot, struct sbx_machine **machine,
                         struct sbx_stream **channel, struct sbx_error *err)
{
    struct desktop_machine *self = calloc(1, sizeof *self);
    if (!self)
        return sbx_fail_memory(err);
    sbx_wine_desktop_init(&self->desktop, boot);
    *machine = &self->pod.machine;
    if (sbx_pod_machine_start(&self->pod, boot, image_of(boot->spec), err) < 0)
        return -1;
    boot->progress(boot->context, "booting");
    struct sbx_peer *peer = sbx_pod_peer(self->pod.connection);
    SBX_AUTO_JSON json_t *wine = NULL;
    if (check_image(peer, boot, &wine, err) < 0 ||
        send_guest(peer, boot, sbx_json_bool(wine, "has_powershell"), err) < 0)
        return -1;
    snprintf(self->pod.machine.system, sizeof self->pod.machine.system, "Wine %.40s",
             sbx_json_text(wine, "version"));
    SBX_AUTO_FD int ours = start_wine(self, boot, wine, err);
    if (ours >= 0 && sbx_wine_desktop_watch(&self->desktop, err) == 0 &&
        sbx_wine_desktop_await_display(&self->desktop, err) == 0)
        return sbx_stream_from_fd(sbx_take_fd(&ours), channel, err);
    if (sbx_cancel_check(boot->cancel, err) == 0)
        sbx_pod_machine_check(*machine, err);
    return -1;
}

static void desktop_destroy(const char *folder, struct sbx_machine *machine)
{
    struct desktop_machine *self = (struct desktop_machine *)machine;
    sbx_pod_machine_stop(folder, self ? &self->pod : NULL);
    if (self)
        sbx_wine_desktop_free(&self->desktop);
    free(self);
}

static int desktop_add_problems(struct sbx_machine *machine, json_t *problems,
                                struct sbx_error *err)
{
    return sbx_wine_desktop_add_problems(&((struct desktop_machine *)machine)->desktop, problems,
                                         err);
}

static void desktop_add_activity(struct sbx_machine *machine, json_t *record)
{
    struct desktop_machine *self = (struct desktop_machine *)machine;
    sbx_wine_desktop_add_activity(&self->desktop, record);
    sbx_egress_add_activity(self->pod.egress, record);
}

static void desktop_add_last_words(struct sbx_machine *machine, struct sbx_buf *out)
{
    sbx_wine_desktop_add_last_words(&((struct desktop_machine *)machine)->desktop, out);
}

const struct sbx_backend sbx_backend_kubernetes_desktop = {
    .name = "kubernetes",
    .summary = "Windows programs under Wine, in a pod of your cluster",
    .isolation = "container",
    .networks = SBX_POD_NETWORKS,
    .limits_memory = true,
    .many_at_once = true,
    .is_elsewhere = true,
    .needs_debugger = true,
    .stub_programs = sbx_wine_stub_programs,
    .probe = desktop_probe,
    .start = desktop_start,
    .destroy = desktop_destroy,
    .add_problems = desktop_add_problems,
    .add_activity = desktop_add_activity,
    .dial = sbx_pod_machine_dial,
    .listening_ports = sbx_pod_machine_listening_ports,
    .check_machine = sbx_pod_machine_check,
    .add_last_words = desktop_add_last_words,
};
