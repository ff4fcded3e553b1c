/* Windows programs under Wine: a jail with an overlay on the base prefix, an X server of its own,
 * and the guest on a socket pair. */
#include "backend/wine/wine.h"

#include <string.h>
#include <sys/socket.h>

#include "backend/jail/inside.h"
#include "backend/jail/network.h"
#include "backend/jail/remedy.h"
#include "backend/wine/desktop.h"
#include "backend/wine/doctor.h"
#include "backend/wine/powershell.h"
#include "backend/wine/prefix.h"
#include "backend/wine/sealing.h"
#include "backend/wine/stubs.h"
#include "base/posix/fd.h"
#include "base/posix/tcp_table.h"
#include "base/system.h"
#include "base/text.h"

enum {
    STALLED_GUEST_SECONDS = 60,
};

struct wine_machine {
    struct sbx_machine machine;
    struct sbx_prefix prefix;
    struct sbx_wine_powershell powershell;
    struct sbx_jail jail;
    struct sbx_jail_network *network;
    struct sbx_wine_desktop desktop;
};

static int wine_probe(struct sbx_spec *spec, struct sbx_error *err)
{
    if (sbx_wine_check_programs(err) < 0 || sbx_jail_network_probe(spec, err) < 0)
        return -1;
    sbx_wine_note_unused_settings(spec);
    return 0;
}

static int wine_add_problems(struct sbx_machine *machine, json_t *problems, struct sbx_error *err)
{
    return sbx_wine_desktop_add_problems(&((struct wine_machine *)machine)->desktop, problems, err);
}

static void wine_add_activity(struct sbx_machine *machine, json_t *record)
{
    struct wine_machine *self = (struct wine_machine *)machine;
    sbx_wine_desktop_add_activity(&self->desktop, record);
    sbx_jail_network_add_activity(self->network, record);
}

static void wine_add_last_words(struct sbx_machine *machine, struct sbx_buf *out)
{
    sbx_wine_desktop_add_last_words(&((struct wine_machine *)machine)->desktop, out);
}

/* The words end with NULL, which is left out. */
static void add_words(struct sbx_buf *pointers, const char *const *words)
{
    for (; *words; words++)
        sbx_buf_add(pointers, words, sizeof *words);
}

#define ADD_WORDS(pointers, ...) add_words(pointers, (const char *[]){__VA_ARGS__, NULL})

/* For bubblewrap, as pointers into `command`. */
static void add_arguments(struct sbx_buf *out, const json_t *command, bool has_powershell)
{
    static const char guest_folder[] = SBX_WINE_GUEST_FOLDER;
    ADD_WORDS(out, "--bind", SBX_JAIL_WRITABLE, SBX_WINE_PREFIX);
    ADD_WORDS(out, "--ro-bind", SBX_JAIL_READ_ONLY, guest_folder);
    if (has_powershell)
        add_words(out, sbx_wine_powershell_mounts);
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(json_object_get(command, "env"), name, value)
        ADD_WORDS(out, "--setenv", name, json_string_value(value));
    ADD_WORDS(out, "--chdir", sbx_json_text(command, "cwd"), "--as-pid-1");
    size_t index = 0;
    json_array_foreach(json_object_get(command, "argv"), index, value)
        ADD_WORDS(out, json_string_value(value));
    sbx_buf_add(out, &(const char *){NULL}, sizeof(const char *));
}

/* Not in a pod, whose /tmp may be on a disk. */
static void share_framebuffer(json_t *command, json_t *greeting)
{
    sbx_json_append(command, "argv", json_string("-fbdir"));
    sbx_json_append(command, "argv", json_string("/tmp"));
    json_t *framebuffer = sbx_wine_desktop_screen();
    sbx_json_set_text(framebuffer, "path", "\\\\?\\unix\\tmp\\Xvfb_screen0");
    json_object_set_new(greeting, "framebuffer", framebuffer);
}

/* Not from a checkpoint, whose desktop may have another size, and icons that start programs with
 * the variables that only the guest has. */
static void start_desktop_early(json_t *command, json_t *greeting)
{
    sbx_json_set_text(json_object_get(command, "env"), "SBX_START_DESKTOP", "1");
    sbx_json_set_bool(greeting, "desktop_under_way", true);
    json_object_set_new(greeting, "screen", sbx_wine_desktop_screen());
}

static int start_jail(struct wine_machine *self, const struct sbx_wine *wine,
                      const struct sbx_boot *boot, int channel, int init, struct sbx_error *err)
{
    SBX_AUTO_FREE char *guest = sbx_known_folder(SBX_FOLDER_GUEST);
    SBX_AUTO_FD int log = sbx_log_open_pipe(&self->desktop.log, err);
    SBX_AUTO_NAMES struct sbx_names layers = {0};
    if (log < 0 || sbx_wine_find_layers(boot, &self->prefix, &layers, err) < 0)
        return -1;
    SBX_AUTO_JSON json_t *command =
        sbx_wine_desktop_command(boot->spec, wine->loader, self->powershell.folder);
    sbx_json_set_text(json_object_get(command, "env"), "SBX_WINE_SERVER", wine->server);
    share_framebuffer(command, self->machine.greeting);
    if (!boot->spec->origin)
        start_desktop_early(command, self->machine.greeting);
    SBX_AUTO_BUF struct sbx_buf arguments = {0};
    add_arguments(&arguments, command, self->powershell.folder);
    if (!command || arguments.failed)
        return sbx_fail_memory(err);
    struct sbx_jail_plan plan = {
        .base = self->prefix.path,
        .layers = layers,
        .scratch = boot->folder,
        .read_only = guest,
        .addition = self->powershell.folder,
        .arguments = (const char *const *)arguments.data,
        .fds = {channel, channel, log, init},
    };
    if (sbx_jail_start(&plan, &self->jail, err) < 0)
        return -1;
    if (self->jail.unenforced)
        json_array_append_new(boot->spec->unenforced, json_string(self->jail.unenforced));
    return sbx_wine_desktop_watch(&self->desktop, err);
}

static int open_socket_pair(int *ours, int *theirs, struct sbx_error *err)
{
    if ((*theirs = sbx_socket_pair(SOCK_STREAM, ours, err)) < 0)
        return -1;
    struct timeval patience = {STALLED_GUEST_SECONDS};
    return setsockopt(*ours, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0
               ? sbx_fail_os(err, "set up a socket")
               : 0;
}

static int wine_start(const struct sbx_boot *boot, struct sbx_machine **machine,
                      struct sbx_stream **channel, struct sbx_error *err)
{
    struct wine_machine *self = malloc(sizeof *self);
    if (!self)
        return sbx_fail_memory(err);
    *self = (struct wine_machine){.machine.greeting = json_object(), .jail = SBX_NO_JAIL};
    sbx_wine_desktop_init(&self->desktop, boot);
    *machine = &self->machine;
    struct sbx_wine wine;
    if (sbx_wine_find(&wine, err) < 0 || sbx_prefix_acquire(&wine, boot, &self->prefix, err) < 0 ||
        sbx_wine_powershell_acquire(boot->cache, &self->powershell, err) < 0)
        return -1;
    snprintf(self->machine.system, sizeof self->machine.system, "Wine %s", self->prefix.version);
    boot->progress(boot->context, "booting");

    SBX_AUTO_FD int ours = -1;
    SBX_AUTO_FD int theirs = -1;
    SBX_AUTO_FD int their_init = -1;
    if (open_socket_pair(&ours, &theirs, err) < 0 ||
        open_socket_pair(&self->desktop.init, &their_init, err) < 0 ||
        start_jail(self, &wine, boot, theirs, their_init, err) < 0)
        return -1;
    sbx_close_fd(&their_init);

    if (sbx_jail_network_start(&self->jail, boot, &self->machine, &self->network, err) < 0)
        return -1;
    if (sbx_wine_desktop_await_display(&self->desktop, err) < 0) {
        const char *remedy = sbx_jail_remedy_for(err->message);
        return sbx_hint(err, "%s", remedy ? remedy : "run `sbx doctor`");
    }
    /* Tells the init that the display is there. If all has ended, the greeting will say why. */
    sbx_wine_desktop_catch_up(&self->desktop, &(struct sbx_error){0});
    return sbx_stream_from_fd(sbx_take_fd(&ours), channel, err);
}

static int wine_dial(struct sbx_machine *machine, int port, struct sbx_stream **out,
                     struct sbx_error *err)
{
    return sbx_jail_dial(((struct wine_machine *)machine)->jail.init, port, out, err);
}

static json_t *wine_listening_ports(struct sbx_machine *machine)
{
    return sbx_listening_ports(((struct wine_machine *)machine)->jail.init);
}

static void wine_destroy(const char *folder, struct sbx_machine *machine)
{
    (void)folder;
    struct wine_machine *self = (struct wine_machine *)machine;
    if (!self) /* the jail died with its supervisor, and took its mounts along */
        return;
    sbx_jail_destroy(&self->jail);
    sbx_jail_network_stop(self->network);
    sbx_wine_desktop_free(&self->desktop);
    sbx_prefix_release(&self->prefix);
    sbx_wine_powershell_release(&self->powershell);
    json_decref(self->machine.greeting);
    free(self);
}

static int wine_check_seal(const struct sbx_boot *boot, struct sbx_machine *machine,
                           struct sbx_error *err)
{
    return sbx_wine_check_seal(boot, &((struct wine_machine *)machine)->prefix, err);
}

static int wine_seal(const struct sbx_boot *boot, struct sbx_machine *machine, json_t *origin,
                     struct sbx_error *err)
{
    struct wine_machine *self = (struct wine_machine *)machine;
    SBX_AUTO_BUF struct sbx_buf words = {0};
    bool has_halted = sbx_wine_halt(self->desktop.init);
    wine_add_last_words(machine, &words);
    sbx_json_set_text(origin, "base", self->prefix.name);
    wine_destroy(boot->folder, machine);
    if (sbx_wine_seal(boot, origin, err) < 0)
        return -1;
    return has_halted && !strstr(sbx_buf_text(&words), "could not save registry")
               ? 0
               : sbx_fail(err, SBX_INTERNAL, "Wine did not write its registry: %s",
                          sbx_buf_text(&words));
}

const struct sbx_backend sbx_backend_wine = {
    .name = "wine",
    .summary = "Windows programs under Wine, on a private desktop, in namespaces with seccomp",
    .isolation = "container",
    .networks = SBX_JAIL_NETWORKS,
    .publishes_ports = true,
    .many_at_once = true,
    .needs_debugger = true,
    .stub_programs = sbx_wine_stub_programs,
    .probe = wine_probe,
    .start = wine_start,
    .destroy = wine_destroy,
    .add_problems = wine_add_problems,
    .add_activity = wine_add_activity,
    .dial = wine_dial,
    .listening_ports = wine_listening_ports,
    .check_seal = wine_check_seal,
    .seal = wine_seal,
    .name_base = sbx_wine_name_base,
    .add_last_words = wine_add_last_words,
    .remedy_for = sbx_jail_remedy_for,
    .diagnose = sbx_wine_diagnose,
    .make_base = sbx_prefix_make,
    .prune_cache = sbx_prefix_prune,
    .add_powershell = sbx_wine_add_powershell,
    .has_powershell = sbx_wine_has_powershell,
};
