#include "linux/pod_desktop.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/posix/fd.h"
#include "linux/command.h"
#include "linux/quota.h"
#include "wire/pod.h"
#include "wire/posix/bridge.h"

struct sockets {
    int ours[SBX_POD_DESKTOP_SOCKETS];
    int theirs[SBX_POD_DESKTOP_SOCKETS];
};

int pod_describe_wine(struct sbx_call *call, const json_t *params, json_t **result,
                      struct sbx_error *err)
{
    (void)call;
    if (sbx_exists(SBX_POD_WINE_DESCRIPTION) &&
        sbx_json_read_file(SBX_POD_WINE_DESCRIPTION, result, err) < 0)
        return -1;
    sbx_json_set_bool(*result, "has_powershell", sbx_exists(sbx_json_text(params, "powershell")));
    return 0;
}

static void close_all(int *fds)
{
    for (int i = 0; i < SBX_POD_DESKTOP_SOCKETS; i++)
        sbx_close_fd(&fds[i]);
}

static void sockets_close(struct sockets *sockets)
{
    close_all(sockets->ours);
    close_all(sockets->theirs);
}

static int start(const struct command *command, struct sockets *sockets, struct sbx_error *err)
{
    for (int i = 0, ends[2]; i < SBX_POD_DESKTOP_SOCKETS; i++) {
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
            return sbx_fail_os(err, "create a socket pair");
        sockets->ours[i] = ends[0];
        sockets->theirs[i] = ends[1];
    }
    const int *theirs = sockets->theirs;
    int fds[] = {theirs[SBX_POD_DESKTOP_CHANNEL], theirs[SBX_POD_DESKTOP_CHANNEL],
                 theirs[SBX_POD_DESKTOP_LOG], theirs[SBX_POD_DESKTOP_INIT]};
    pid_t pid = chmod(command->program, 0555) < 0 ? -1 : fork();
    if (pid == 0) {
        if (setsid() >= 0 && sbx_prepare_child(fds, SBX_COUNT(fds)) == 0 &&
            chdir(command->folder) == 0)
            execve(command->program, command->argv.items, command->environment.items);
        static const char complaint[] = "cannot start sbx-wine-init\n";
        _exit(write(STDERR_FILENO, complaint, sizeof complaint - 1) < 0 ? 126 : 127);
    }
    int status = pid < 0 ? sbx_fail_os(err, "start %s", command->program) : 0;
    sbx_close_fd(&sockets->theirs[SBX_POD_DESKTOP_CHANNEL]);
    sbx_close_fd(&sockets->theirs[SBX_POD_DESKTOP_INIT]);
    return status;
}

/* Wine's processes outlive the init here, and would hold the log and the channel open. */
static void end_with_init(void *pointer)
{
    const struct sockets *sockets = pointer;
    struct pollfd init = {sockets->ours[SBX_POD_DESKTOP_INIT], POLLRDHUP};
    TEMP_FAILURE_RETRY(poll(&init, 1, -1));
    /* With cgroups v1 only one process is killed, and Kubernetes takes no notice. */
    static const char lack[] = "\nthe pod ran out of memory\n";
    if (quota_count_strikes().memory)
        send(sockets->theirs[SBX_POD_DESKTOP_LOG], lack, sizeof lack - 1, MSG_NOSIGNAL);
    shutdown(sockets->ours[SBX_POD_DESKTOP_LOG], SHUT_RDWR);
}

int pod_desktop(struct sbx_call *call, const json_t *params, json_t **result, struct sbx_error *err)
{
    (void)result;
    AUTO_COMMAND struct command command = {0};
    SBX_AUTO(sockets_close) struct sockets sockets = {{-1, -1, -1}, {-1, -1, -1}};
    SBX_AUTO_JSON json_t *event = json_pack("{s:b}", "started", true);
    struct sbx_thread *watcher = NULL;
    SBX_AUTO_JSON json_t *limits = json_pack("{s:b}", "in_container", true);
    command_set_environment(json_object_get(params, "env"));
    if (quota_init(limits, err) < 0 || command_from_request(params, &command, err) < 0 ||
        start(&command, &sockets, err) < 0 || sbx_call_event(call, event, err) < 0 ||
        sbx_thread_start(end_with_init, &sockets, &watcher, err) < 0)
        return -1;
    sbx_bridge(call, sockets.ours, SBX_COUNT(sockets.ours));
    sbx_thread_join(watcher);
    return 0;
}
