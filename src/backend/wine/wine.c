/* Windows programs under Wine: a jail with an overlay on the base prefix, an X server of its own,
 * and the guest on a socket pair. */
#include "backend/wine/wine.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "backend/jail/inside.h"
#include "backend/jail/log.h"
#include "backend/jail/network.h"
#include "backend/jail/remedy.h"
#include "backend/wine/doctor.h"
#include "backend/wine/messages.h"
#include "backend/wine/powershell.h"
#include "backend/wine/prefix.h"
#include "backend/wine/sealing.h"
#include "backend/wine/stubs.h"
#include "backend/wine/trace.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/posix/tcp_table.h"
#include "base/system.h"
#include "base/text.h"
#include "wire/activity.h"

enum {
    DISPLAY_TIMEOUT_MS = 60000,
    INIT_TIMEOUT_MS = 5000,
    STALLED_GUEST_SECONDS = 60,
};

static const char drive_c[] = SBX_WINE_PREFIX "/drive_c";
static const char guest_folder[] = SBX_WINE_PREFIX "/drive_c/sbx";

struct wine_machine {
    struct sbx_machine machine;
    struct sbx_prefix prefix;
    struct sbx_wine_powershell powershell;
    struct sbx_jail jail;
    struct sbx_thread *log_reader;
    int init; /* the socket to sbx-wine-init */
    struct sbx_jail_network *network;
    void (*audit)(void *log, const char *event, json_t *details);
    void *audit_log;

    struct sbx_mutex mutex;
    struct sbx_log log;
    json_t *problems;
    struct sbx_wine_trace trace;
    struct sbx_activity activity;
};

static int wine_probe(struct sbx_spec *spec, struct sbx_error *err)
{
    if (sbx_wine_check_programs(err) < 0 || sbx_jail_network_probe(spec, err) < 0)
        return -1;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)spec->windows_sandbox, key, value)
        json_array_append_new(spec->notes, sbx_json_format("%s has no effect on Wine.", key));
    return 0;
}

/* The mutex is held. */
static void on_traced(void *context, json_t *event)
{
    struct wine_machine *self = context;
    SBX_AUTO_JSON json_t *entry = json_deep_copy(event);
    if (sbx_activity_add(&self->activity, event))
        self->audit(self->audit_log, "traced", SBX_TAKE(entry));
}

static void on_log_line(void *context, const char *line)
{
    struct wine_machine *self = context;
    if (!self->trace.on_event || !sbx_wine_trace_line(&self->trace, line, sbx_wall_clock()))
        sbx_wine_read_line(line, self->problems);
}

static void read_log(void *context)
{
    struct wine_machine *self = context;
    for (bool open = true; open && sbx_wait_readable(self->log.fd, SBX_NEVER);) {
        SBX_LOCKED(&self->mutex);
        open = sbx_log_read(&self->log);
    }
}

/* Returns when the init has logged every death so far. */
static void sync_with_init(struct wine_machine *self)
{
    int64_t deadline = sbx_deadline_in(INIT_TIMEOUT_MS);
    char sent = (char)sbx_random();
    char echoed = (char)~sent;
    bool open = send(self->init, &sent, 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
    while (open && echoed != sent && sbx_now() < deadline)
        open = sbx_wait_readable(self->init, deadline) && read(self->init, &echoed, 1) == 1;
}

static void wine_add_problems(struct sbx_machine *machine, json_t *problems)
{
    struct wine_machine *self = (struct wine_machine *)machine;
    sync_with_init(self);
    SBX_LOCKED(&self->mutex);
    sbx_log_read(&self->log); /* what was printed before this was asked must count */
    SBX_AUTO_JSON json_t *copy = json_deep_copy(self->problems);
    json_array_extend(problems, copy);
}

static void wine_add_activity(struct sbx_machine *machine, json_t *record)
{
    struct wine_machine *self = (struct wine_machine *)machine;
    SBX_LOCKED(&self->mutex);
    sbx_log_read(&self->log);
    sbx_activity_copy(&self->activity, record);
    sbx_wine_trace_add_unfinished(&self->trace, record);
    sbx_jail_network_add_activity(self->network, record);
}

static void wine_add_last_words(struct sbx_machine *machine, struct sbx_buf *out)
{
    struct wine_machine *self = (struct wine_machine *)machine;
    SBX_LOCKED(&self->mutex);
    sbx_log_read(&self->log);
    sbx_buf_add_text(out, sbx_log_tail(&self->log));
}

static void add_arguments(struct sbx_buf *pointers, const char *const *arguments)
{
    for (; *arguments; arguments++)
        sbx_buf_add(pointers, arguments, sizeof *arguments);
}

static int start_jail(struct wine_machine *self, const struct sbx_wine *wine,
                      const struct sbx_boot *boot, int channel, int init, struct sbx_error *err)
{
    SBX_AUTO_FREE char *guest = sbx_known_folder(SBX_FOLDER_GUEST);
    SBX_AUTO_FD int log = sbx_log_open(&self->log, on_log_line, self, err);
    SBX_AUTO_NAMES struct sbx_names layers = {0};
    if (log < 0 || sbx_wine_find_layers(boot, &self->prefix, &layers, err) < 0)
        return -1;
    /* clang-format off */
    const char *setting[] = {
        "--bind", SBX_JAIL_WRITABLE, SBX_WINE_PREFIX,
        "--ro-bind", SBX_JAIL_READ_ONLY, guest_folder,
        "--chdir", drive_c,
        "--setenv", "WINEPREFIX", SBX_WINE_PREFIX,
        "--setenv", "WINEDEBUG", boot->spec->traced
            ? SBX_WINE_PROBLEM_CHANNELS "," SBX_WINE_TRACE_CHANNELS : SBX_WINE_PROBLEM_CHANNELS,
        "--setenv", "DISPLAY", ":0",
        /* Input never comes through X, so each process need not parse its compose table. */
        "--setenv", "XCOMPOSEFILE", "/dev/null",
        NULL,
    };
    const char *command[] = {
        "--as-pid-1", "sbx/sbx-wine-init", wine->loader,
        "Xvfb", ":0", "-screen", "0", "1280x800x24", "-displayfd", "3", "-nolisten", "tcp",
        "-noreset", "-nocursor", boot->spec->gpu ? "+extension" : "-extension", "GLX",
        NULL,
    };
    /* clang-format on */
    SBX_AUTO_BUF struct sbx_buf arguments = {0};
    add_arguments(&arguments, setting);
    if (self->powershell.folder)
        add_arguments(&arguments, sbx_wine_powershell_arguments);
    sbx_buf_add(&arguments, command, sizeof command);
    if (arguments.failed)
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
    return sbx_thread_start(read_log, self, &self->log_reader, err);
}

static int await_display(struct wine_machine *self, struct sbx_error *err)
{
    /* All of the line: the X server dies if it cannot finish writing it. */
    int64_t deadline = sbx_deadline_in(DISPLAY_TIMEOUT_MS);
    for (char c = 0; sbx_wait_readable(self->init, deadline) && read(self->init, &c, 1) == 1;)
        if (c == '\n')
            return 0;
    SBX_AUTO_BUF struct sbx_buf words = {0};
    wine_add_last_words(&self->machine, &words);
    sbx_fail(err, SBX_INTERNAL, "the sandbox's desktop did not start: %s", sbx_buf_text(&words));
    const char *remedy = sbx_jail_remedy_for(sbx_buf_text(&words));
    return sbx_hint(err, "%s", remedy ? remedy : "run `sbx doctor`");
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
    *self = (struct wine_machine){.machine.greeting = json_object(),
                                  .jail = SBX_NO_JAIL,
                                  .init = -1,
                                  .log = SBX_NO_LOG,
                                  .problems = json_array(),
                                  .audit = boot->audit,
                                  .audit_log = boot->log,
                                  .trace = {boot->spec->traced ? on_traced : NULL, self}};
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
        open_socket_pair(&self->init, &their_init, err) < 0 ||
        start_jail(self, &wine, boot, theirs, their_init, err) < 0)
        return -1;
    sbx_close_fd(&their_init);

    if (sbx_jail_network_start(&self->jail, boot, &self->machine, &self->network, err) < 0 ||
        await_display(self, err) < 0)
        return -1;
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
    sbx_thread_join(self->log_reader);
    sbx_log_close(&self->log);
    sbx_close_fd(&self->init);
    sbx_prefix_release(&self->prefix);
    sbx_wine_powershell_release(&self->powershell);
    json_decref(self->machine.greeting);
    json_decref(self->problems);
    sbx_wine_trace_free(&self->trace);
    sbx_activity_free(&self->activity);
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
    bool has_halted = sbx_wine_halt(self->init);
    wine_add_last_words(machine, &words);
    sbx_json_set_text(origin, "base", sbx_path_name(self->prefix.path));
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
    .prune_cache = sbx_prefix_prune,
    .add_powershell = sbx_wine_add_powershell,
    .has_powershell = sbx_wine_has_powershell,
};
