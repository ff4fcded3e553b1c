/* The host's own tools in a jail, with a workspace, and the guest as the first process. */
#include "backend/linux/linux.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "backend/jail/cgroup.h"
#include "backend/jail/inside.h"
#include "backend/jail/log.h"
#include "backend/jail/network.h"
#include "backend/jail/remedy.h"
#include "backend/linux/image_root.h"
#include "backend/linux/kept.h"
#include "backend/linux/layers.h"
#include "backend/linux/sight.h"
#include "base/debug.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/posix/tcp_table.h"
#include "base/system.h"
#include "base/text.h"
#include "workspace/posix/sealing.h"

enum {
    STALLED_GUEST_SECONDS = 60,
    MOST_DENIED_LISTED = 200,
    OWN_PROCESSES = 3 /* the init, bubblewrap and the guest */
};

struct linux_machine {
    struct sbx_machine machine;
    struct sbx_workspace *workspace;
    struct sbx_image_root *image; /* or NULL */
    struct sbx_sight sight;
    struct sbx_kept kept;
    struct sbx_cgroups groups;
    struct sbx_jail_network *network;

    struct sbx_mutex mutex;
    struct sbx_jail jail;
    struct sbx_furniture furniture;
    struct sbx_log log;
    int channel;      /* our end, while it starts */
    int64_t disk_mib; /* 0 is no limit */
    size_t commands;  /* under way, though perhaps without a process yet */
};

static int linux_probe(struct sbx_spec *spec, struct sbx_error *err)
{
    return sbx_linux_check_programs(err) < 0 ? -1 : sbx_jail_network_probe(spec, err);
}

static int set_limits(struct linux_machine *self, const struct sbx_boot *boot,
                      struct sbx_error *err)
{
    const struct sbx_spec *spec = boot->spec;
    const int64_t limits[SBX_RESOURCES] = {
        [SBX_CPU] = sbx_json_int(spec->policy, "cpu_millis", 0),
        [SBX_MEMORY] = spec->memory_mb,
        [SBX_PROCESSES] = sbx_json_int(spec->policy, "pids", 0),
    };
    SBX_AUTO_FREE char *name = sbx_format("sbx-%s", sbx_path_name(boot->folder));
    for (enum sbx_resource resource = 0; resource < SBX_RESOURCES; resource++) {
        if (!limits[resource] || sbx_cgroups_limit(&self->groups, boot->folder, name, resource,
                                                   limits[resource], err) == 0)
            continue;
        /* A resource limit counts processes too, as the sandbox's user is a user of its own. */
        const char *key = resource == SBX_CPU ? "cpu_millis" : "memory_mib";
        if (resource == SBX_PROCESSES)
            sbx_json_set_int(self->machine.greeting, "most_processes", limits[resource]);
        else if (sbx_json_bool(json_object_get(spec->policy, "unasked"), key))
            json_array_append_new(spec->unenforced, sbx_json_format("%s: %s", key, err->message));
        else
            return -1;
    }
    sbx_json_set_int(self->machine.greeting, "quota_files", (int64_t)self->groups.file_count);
    return 0;
}

/* Returns the guest's end of a socket on which its control groups' files are waiting. */
static int post_quota_files(const struct sbx_cgroups *groups, struct sbx_error *err)
{
    SBX_AUTO_FD int ours = -1;
    SBX_AUTO_FD int theirs = sbx_socket_pair(SOCK_SEQPACKET, &ours, err);
    for (size_t i = 0; theirs >= 0 && i < groups->file_count; i++)
        if (!sbx_send_with_fd(ours, &(char){(char)groups->files[i].kind}, 1, groups->files[i].fd))
            return sbx_fail_os(err, "pass on the control groups");
    return sbx_take_fd(&theirs);
}

static int begin_jail(struct linux_machine *self, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_known_folder(SBX_FOLDER_GUEST);
    SBX_AUTO_FREE char *guest = sbx_path_join(folder, "sbx-guest");
    if (!guest)
        return sbx_fail_memory(err);
    SBX_AUTO_FD int log = sbx_log_open(&self->log, NULL, NULL, err);
    SBX_AUTO_FD int channel = log < 0 ? -1 : sbx_socket_pair(SOCK_STREAM, &self->channel, err);
    SBX_AUTO_FD int quota = -1;
    if (channel < 0 ||
        (self->groups.file_count && (quota = post_quota_files(&self->groups, err)) < 0))
        return -1;
    const struct sbx_image_root *image = self->image;
    struct sbx_jail_plan plan = {
        .hollow = &(struct sbx_hollow){guest, self->disk_mib, image ? &image->base : NULL},
        .arguments = image ? (const char *[]){"--uid", image->uid, "--gid", image->gid,
                                              "--as-pid-1", SBX_HOLLOW_PROGRAM, NULL}
                           : (const char *[]){"--as-pid-1", SBX_HOLLOW_PROGRAM, NULL},
        .fds = {channel, -1, log, [SBX_QUOTA_SOCKET] = quota},
    };
    return sbx_jail_begin(&plan, &self->jail, err);
}

static void linux_add_last_words(struct sbx_machine *machine, struct sbx_buf *out)
{
    struct linux_machine *self = (struct linux_machine *)machine;
    SBX_LOCKED(&self->mutex);
    sbx_log_read(&self->log);
    sbx_buf_add_text(out, sbx_log_tail(&self->log));
}

/* If bubblewrap has given up meanwhile, that is the cause, and this only the effect. */
static int blame_bubblewrap(struct linux_machine *self, struct sbx_error *err)
{
    sbx_log_read(&self->log);
    if (!*self->log.tail)
        return -1;
    self->furniture.failed = NULL;
    sbx_fail(err, SBX_INTERNAL, "the sandbox did not boot: %s", self->log.tail);
    return sbx_hint(err, "%s", sbx_jail_remedy());
}

/* The jail gets going on one core while its contents are planned and mounted on another. */
static int start_jail(struct linux_machine *self, const struct sbx_boot *boot,
                      const char *no_overlay, struct sbx_error *err)
{
    struct sbx_workspace_request request = {
        boot->spec->policy, boot->home,     boot->run,          no_overlay,         boot->cancel,
        sbx_jail_uid(),     sbx_jail_gid(), boot->spec->origin, boot->spec->resumes};
    self->disk_mib = sbx_kept_disk_allowance(boot->home, boot->spec);
    if (sbx_image_root_open(boot, &self->image, err) < 0 ||
        (!self->jail.init && begin_jail(self, err) < 0) ||
        sbx_workspace_prepare(&request, &self->workspace, err) < 0 ||
        sbx_layers_check_limit(self->workspace, boot->spec->policy, err) < 0 ||
        sbx_sight_plan(boot, self->workspace, self->image, &self->sight, err) < 0 ||
        sbx_kept_plan(boot, &self->sight, &self->kept, err) < 0 ||
        sbx_jail_await(&self->jail, err) < 0)
        return -1;
    return sbx_hollow_furnish(self->jail.init, &self->sight.root, &self->furniture, err) < 0
               ? blame_bubblewrap(self, err)
               : 0;
}

static void release_jail(struct linux_machine *self)
{
    sbx_furniture_release(&self->furniture);
    sbx_jail_destroy(&self->jail);
    self->jail = SBX_NO_JAIL;
    sbx_close_fd(&self->channel);
    sbx_log_close(&self->log);
    sbx_sight_free(&self->sight);
    sbx_kept_free(&self->kept);
    sbx_workspace_close(&self->workspace);
    sbx_image_root_close(SBX_TAKE(self->image));
}

/* Only mounting an overlay shows for sure whether it can work. */
static int start_jail_somehow(struct linux_machine *self, const struct sbx_boot *boot,
                              struct sbx_error *err)
{
    if (start_jail(self, boot, NULL, err) == 0)
        return 0;
    const struct sbx_place *failed = self->furniture.failed;
    if (failed && failed->kind == SBX_PLACE_OVERLAY && !boot->spec->origin) {
        SBX_AUTO_FREE char *why = sbx_format("the kernel refused one (%s)", err->message);
        release_jail(self);
        return why ? start_jail(self, boot, why, err) : sbx_fail_memory(err);
    }
    if (failed && failed->kind == SBX_PLACE_SHARED && geteuid() == 0)
        sbx_hint(err, "for root, that takes a file system with id-mapped mounts; run sbx as an "
                      "ordinary user");
    return -1;
}

static void describe(struct linux_machine *self, struct sbx_spec *spec)
{
    struct utsname kernel = {0};
    uname(&kernel);
    snprintf(self->machine.system, sizeof self->machine.system, "Linux %.50s", kernel.release);
    json_object_update_missing(
        self->sight.variables,
        json_object_get(json_object_get(self->machine.greeting, "proxy"), "env"));
    json_object_set(self->machine.greeting, "env", self->sight.variables);

    json_t *denied = json_array();
    for (size_t i = 0; i < MOST_DENIED_LISTED; i++)
        json_array_append(denied, json_array_get(self->sight.denied, i));
    self->machine.facts = json_pack("{s:{s:s, s:s}, s:o, s:o}", "workspace", "path",
                                    self->workspace->path, "mode", self->workspace->mode, "home",
                                    sbx_json_from_text(self->sight.home), "denied", denied);
    if (self->image)
        json_object_set_new(self->machine.facts, "image", sbx_image_root_describe(spec));
    if (self->workspace->reason)
        json_array_append_new(spec->notes, json_string(self->workspace->reason));
    if (self->jail.unenforced)
        json_array_append_new(spec->unenforced, json_string(self->jail.unenforced));
    for (size_t i = 0; i < self->furniture.unsealed_count; i++)
        json_array_append_new(
            spec->unenforced,
            sbx_json_format("sockets: %s is read-only, but cannot have an overlay, "
                            "so a socket in it would accept connections",
                            self->furniture.unsealed[i]->target));
}

static struct linux_machine *new_machine(const struct sbx_spec *spec)
{
    struct linux_machine *self = malloc(sizeof *self);
    if (self)
        *self = (struct linux_machine){.machine.greeting = json_object(),
                                       .jail = SBX_NO_JAIL,
                                       .furniture = SBX_NO_FURNITURE,
                                       .log = SBX_NO_LOG,
                                       .channel = -1,
                                       .disk_mib = sbx_json_int(spec->policy, "disk_mib", 0)};
    return self;
}

static void linux_head_start(const struct sbx_spec *spec, struct sbx_machine **machine)
{
    /* Control groups come first: the jail's processes could stand in the way of making them.
     * So does an image, which is its root, and an origin, which counts against the disk. */
    if (json_object_get(spec->policy, "image") || spec->origin || spec->memory_mb ||
        sbx_json_int(spec->policy, "cpu_millis", 0) || sbx_json_int(spec->policy, "pids", 0))
        return;
    struct linux_machine *self = new_machine(spec);
    if (self && begin_jail(self, &(struct sbx_error){0}) < 0)
        release_jail(self);
    *machine = (struct sbx_machine *)self;
}

static int linux_start(const struct sbx_boot *boot, struct sbx_machine **machine,
                       struct sbx_stream **channel, struct sbx_error *err)
{
    struct linux_machine *self =
        *machine ? (struct linux_machine *)*machine : new_machine(boot->spec);
    if (!self)
        return sbx_fail_memory(err);
    *machine = &self->machine;
    if (set_limits(self, boot, err) < 0 || start_jail_somehow(self, boot, err) < 0 ||
        (self->disk_mib &&
         sbx_layers_link(self->workspace, &self->sight.root, self->furniture.memory, err) < 0))
        return -1;
    bool must_remount = false;
    if ((!boot->spec->resumes && sbx_workspace_begin(self->workspace, &must_remount, err) < 0) ||
        (must_remount && sbx_hollow_refresh(&self->furniture, err) < 0))
        return -1;
    if (sbx_jail_network_start(&self->jail, boot, &self->machine, &self->network, err) < 0)
        return -1;
    describe(self, boot->spec);
    struct timeval patience = {STALLED_GUEST_SECONDS};
    if (setsockopt(self->channel, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0)
        return sbx_fail_os(err, "set up a socket");
    return sbx_stream_from_fd(sbx_take_fd(&self->channel), channel, err);
}

static int linux_before_command(struct sbx_machine *machine, struct sbx_error *err)
{
    struct linux_machine *self = (struct linux_machine *)machine;
    SBX_LOCKED(&self->mutex);
    bool is_idle = self->commands++ == 0 && sbx_jail_count_processes(&self->jail) == OWN_PROCESSES;
    if (sbx_sight_check_denied(&self->sight, err) < 0 ||
        sbx_workspace_refresh(self->workspace, is_idle, err) < 0)
        return -1;
    return sbx_hollow_refresh(&self->furniture, err);
}

static int linux_after_command(struct sbx_machine *machine, struct sbx_error *err)
{
    struct linux_machine *self = (struct linux_machine *)machine;
    SBX_LOCKED(&self->mutex);
    self->commands -= self->commands > 0;
    return sbx_workspace_note(self->workspace, err);
}

static void linux_prepare_end(struct sbx_machine *machine)
{
    struct linux_machine *self = (struct linux_machine *)machine;
    if (!self->groups.file_count) /* or the init could stand in the way of removing them */
        sbx_jail_dismiss_bubblewrap(&self->jail);
}

static void linux_add_activity(struct sbx_machine *machine, json_t *record)
{
    sbx_jail_network_add_activity(((struct linux_machine *)machine)->network, record);
}

static int linux_dial(struct sbx_machine *machine, int port, struct sbx_stream **out,
                      struct sbx_error *err)
{
    return sbx_jail_dial(((struct linux_machine *)machine)->jail.init, port, out, err);
}

static json_t *linux_listening_ports(struct sbx_machine *machine)
{
    return sbx_listening_ports(((struct linux_machine *)machine)->jail.init);
}

static void keep_changes(struct linux_machine *self)
{
    struct sbx_error err;
    sbx_layers_unlock(self->workspace);
    if ((self->disk_mib &&
         sbx_layers_save(self->workspace, &self->sight.root, self->furniture.memory, &err) < 0) ||
        sbx_workspace_finish(self->workspace, &err) < 0)
        sbx_debug(SBX_DEBUG_INFO, "%s", err.message);
}

static void linux_halt(const char *folder, struct sbx_machine *machine)
{
    struct linux_machine *self = (struct linux_machine *)machine;
    if (self) {
        /* Then the init holds the mounts last, and they go on its processor. */
        if (!self->disk_mib)
            sbx_furniture_release(&self->furniture);
        sbx_jail_empty(&self->jail);
        sbx_jail_network_stop(SBX_TAKE(self->network));
        if (self->machine.facts)
            keep_changes(self);
        json_decref(SBX_TAKE(self->machine.facts));
        sbx_workspace_close(&self->workspace);
        sbx_cgroups_close(&self->groups);
    }
    sbx_cgroups_remove(folder);
}

static void linux_release(struct sbx_machine *machine)
{
    release_jail((struct linux_machine *)machine);
    json_decref(machine->greeting);
    free(machine);
}

static void linux_destroy(const char *folder, struct sbx_machine *machine)
{
    linux_halt(folder, machine);
    if (machine)
        linux_release(machine);
}

static int linux_check_seal(const struct sbx_boot *boot, struct sbx_machine *machine,
                            struct sbx_error *err)
{
    const struct linux_machine *self = (struct linux_machine *)machine;
    if (sbx_equal(self->workspace->mode, "direct")) {
        sbx_fail(err, SBX_UNSUPPORTED,
                 "the sandbox writes in place, so it has no files of its own");
        return sbx_hint(err, "checkpoints and forks need another --workspace-mode than direct");
    }
    return sbx_sealing_check(boot->home, boot->spec->origin, err) < 0
               ? -1
               : sbx_kept_check_room(boot, self->furniture.memory, err);
}

static int linux_seal(const struct sbx_boot *boot, struct sbx_machine *machine, json_t *origin,
                      struct sbx_error *err)
{
    struct linux_machine *self = (struct linux_machine *)machine;
    int memory = self->furniture.memory;
    sbx_jail_destroy(&self->jail);
    sbx_layers_unlock(self->workspace);
    bool is_sealed = (!self->disk_mib ||
                      sbx_layers_save(self->workspace, &self->sight.root, memory, err) == 0) &&
                     sbx_workspace_seal(self->workspace, boot->home, origin, err) == 0;
    is_sealed &= sbx_kept_seal(boot, &self->sight, memory, origin, err) == 0;
    json_decref(SBX_TAKE(machine->facts)); /* so that the workspace is not finished */
    linux_destroy(boot->folder, machine);
    return is_sealed ? 0 : -1;
}

const struct sbx_backend sbx_backend_linux = {
    .name = "linux",
    .summary = "The host's tools on a project, with undo, in namespaces with seccomp",
    .isolation = "container",
    .networks = SBX_JAIL_NETWORKS,
    .publishes_ports = true,
    .limits_memory = true,
    .many_at_once = true,
    .takes_policy = true,
    .is_posix = true,
    .probe = linux_probe,
    .start = linux_start,
    .destroy = linux_destroy,
    .prepare_end = linux_prepare_end,
    .halt = linux_halt,
    .release = linux_release,
    .head_start = linux_head_start,
    .before_command = linux_before_command,
    .after_command = linux_after_command,
    .add_activity = linux_add_activity,
    .dial = linux_dial,
    .listening_ports = linux_listening_ports,
    .check_seal = linux_check_seal,
    .seal = linux_seal,
    .hold_base = sbx_image_root_hold,
    .add_last_words = linux_add_last_words,
    .remedy_for = sbx_jail_remedy_for,
    .diagnose = sbx_linux_diagnose,
    .prune_cache = sbx_image_prune,
};
