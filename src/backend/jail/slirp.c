#include "backend/jail/slirp.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/jail/inside.h"
#include "backend/jail/log.h"
#include "base/clock.h"
#include "base/posix/fd.h"

#define ADAPTER "tap0"

enum {
    READY_TIMEOUT_MS = 30000
};

const char *const sbx_slirp_options[] = {
    "--configure",
    "--mtu=65520",
    "--disable-host-loopback",
    "--enable-sandbox",
    "--enable-seccomp",
    "--ready-fd=3",
    "--exit-fd=4",
    NULL,
};

static int open_tun(const void *unused)
{
    (void)unused;
    return open("/dev/net/tun", O_RDWR | O_CLOEXEC);
}

int sbx_slirp_probe(struct sbx_error *err)
{
    SBX_AUTO_FREE char *program = sbx_find_program("slirp4netns");
    if (!program) {
        sbx_fail(err, SBX_UNSUPPORTED, "slirp4netns is not installed");
        return sbx_hint(err, "run `sudo apt-get install slirp4netns`");
    }
    SBX_AUTO_FD int tun = open_tun(NULL);
    if (tun >= 0)
        return 0;
    sbx_fail_os(err, "open /dev/net/tun");
    return sbx_hint(err, "run `sudo modprobe tun && sudo chmod 666 /dev/net/tun`, or give the "
                         "container that device");
}

/* An adapter that slirp4netns makes is removed as it exits, which holds up the jail's end for some
 * 20 ms. One that lasts goes with its namespace. If this fails, slirp4netns makes its own. */
static void set_adapter_lasting(const struct sbx_jail *jail, bool lasts)
{
    SBX_AUTO_FD int init = (int)syscall(SYS_pidfd_open, jail->init, 0);
    SBX_AUTO_FD int tun = init < 0 ? -1 : sbx_jail_open(init, open_tun, NULL);
    struct ifreq adapter = {.ifr_name = ADAPTER, .ifr_flags = IFF_TAP | IFF_NO_PI};
    if (tun >= 0 && ioctl(tun, TUNSETIFF, &adapter) == 0)
        ioctl(tun, TUNSETPERSIST, (unsigned long)lasts);
}

static int start_slirp(struct sbx_jail *jail, struct sbx_error *err)
{
    char target[16];
    snprintf(target, sizeof target, "%d", jail->init);
    const char *argv[SBX_COUNT(sbx_slirp_options) + 3] = {"slirp4netns"};
    size_t count = 1;
    for (const char *const *option = sbx_slirp_options; *option; option++)
        argv[count++] = *option;
    argv[count++] = target;
    argv[count] = ADAPTER;

    int ready[2];
    if (pipe2(ready, O_CLOEXEC) < 0)
        return sbx_fail_os(err, "create a pipe");
    SBX_AUTO_FD int our_ready = ready[0];
    SBX_AUTO_FD int their_ready = ready[1];
    /* A file, not a pipe: nobody reads it once all is well, and that must neither block nor kill.
     */
    SBX_AUTO(sbx_log_close)
    struct sbx_log log = {.fd = memfd_create("slirp4netns", MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    int fds[] = {-1, -1, log.fd, their_ready, jail->lifeline_end};
    if (sbx_spawn(argv, fds, SBX_COUNT(fds), &jail->slirp, err) < 0)
        return -1;
    sbx_close_fd(&their_ready);

    bool is_ready = sbx_wait_readable(our_ready, sbx_deadline_in(READY_TIMEOUT_MS)) &&
                    read(our_ready, &(char){0}, 1) == 1;
    fcntl(log.fd, F_ADD_SEALS, F_SEAL_GROW);
    if (is_ready)
        return 0;
    kill(-jail->slirp, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(jail->slirp, NULL, 0));
    jail->slirp = 0;
    lseek(log.fd, 0, SEEK_SET);
    sbx_log_read(&log);
    sbx_fail(err, SBX_UNSUPPORTED, "slirp4netns did not start: %s", sbx_log_tail(&log));
    return sbx_hint(err, "`sbx doctor` checks what it needs");
}

int sbx_jail_connect(struct sbx_jail *jail, struct sbx_error *err)
{
    set_adapter_lasting(jail, true);
    if (start_slirp(jail, err) == 0)
        return 0;
    set_adapter_lasting(jail, false);
    return -1;
}
