/* sbx-guest: the first process of a Linux sandbox. Serves the supervisor's calls on its standard
 * input, which is a socket, or in a pod as wire/pod.h says.
 *
 * The user's programs run as the same user, yet cannot touch it: the kernel keeps signals from a
 * namespace's first process, and one that is not dumpable can be neither traced nor reached
 * through /proc. */
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/posix/fd.h"
#include "base/system.h"
#include "base/text.h"
#include "common/journal.h"
#include "linux/family.h"
#include "linux/methods.h"
#include "linux/pod.h"
#include "linux/quota.h"

/* The first has the sandbox's settings; later ones only ask whether we still answer. */
static int guest_hello(struct sbx_call *call, const json_t *params, json_t **result,
                       struct sbx_error *err)
{
    (void)call;
    const json_t *variables = json_object_get(params, "env");
    if (variables) {
        command_set_environment(variables);
        setenv("HOME", sbx_json_text(variables, "HOME"), true); /* for files placed there */
        /* An image need not have the working folder that it names. */
        const char *folder = sbx_json_text(variables, "PWD");
        if (chdir(folder) < 0 && (sbx_make_folders(folder, NULL) < 0 || chdir(folder) < 0))
            return sbx_fail_os(err, "enter %s", folder);
        if (quota_init(params, err) < 0)
            return -1;
    }
    return sbx_json_give(json_pack("{s:s}", "version", SBX_VERSION), result, err);
}

static int push_with_modes(struct sbx_call *call, const json_t *params, json_t **result,
                           struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *copied = NULL;
    SBX_AUTO_FREE char *top = NULL;
    if (guest_push(call, params, &copied, err) < 0 ||
        sbx_path_resolve(sbx_json_text(copied, "path"), &top, err) < 0)
        return -1;
    size_t index = 0;
    const json_t *name = NULL;
    json_array_foreach(json_object_get(params, "executables"), index, name) {
        SBX_AUTO_FREE char *path = sbx_path_join(top, json_string_value(name));
        if (!path || chmod(path, 0755) < 0)
            return sbx_fail_os(err, "make %s executable", json_string_value(name));
    }
    sbx_json_set_text(copied, "path", top);
    return sbx_json_give(SBX_TAKE(copied), result, err);
}

static const struct {
    const char *name;
    guest_method *run;
} methods[] = {
    {"hello", guest_hello},   {"events", guest_events},     {"push", push_with_modes},
    {"pull", guest_pull},     {"exec", guest_exec},         {"signal", guest_signal},
    {"resize", guest_resize}, {"carry_in", guest_carry_in}, {"carry_back", guest_carry_back},
};

int guest_dispatch(void *context, struct sbx_call *call, json_t **result, struct sbx_error *err)
{
    (void)context;
    for (size_t i = 0; i < SBX_COUNT(methods); i++)
        if (sbx_equal(methods[i].name, sbx_call_method(call)))
            return methods[i].run(call, sbx_call_params(call), result, err);
    sbx_fail(err, SBX_UNSUPPORTED,
             "that needs a Windows desktop, and this sandbox runs Linux commands");
    return sbx_hint(err, "use `sbx exec` here, or get a desktop with `sbx start`");
}

/* Without its supervisor the guest has no reason to exist, and takes every process along. */
static void channel_interrupt(struct sbx_stream *channel)
{
    (void)channel;
    _exit(0);
}

/* Prints its own failure, as channel_interrupt() exits before main() could. */
static int get_ready(struct sbx_error *err)
{
    if (family_init(err) == 0)
        return 0;
    fprintf(stderr, "sbx-guest: %s\n", err->message);
    return -1;
}

static int serve_standard_input(struct sbx_error *err)
{
    struct sbx_stream *channel = NULL;
    if (sbx_stream_from_fd(STDIN_FILENO, &channel, err) < 0)
        return -1;
    channel->interrupt = channel_interrupt;
    return sbx_peer_serve_at_once(channel, guest_dispatch, NULL, get_ready, err);
}

int main(int argc, char **argv)
{
    struct sbx_error err = {.message = "only sbx starts this program"};
    const char *role = argc > 1 ? argv[1] : NULL;
    mallopt(M_ARENA_MAX, 1);
    json_object_seed(sbx_random()); /* or jansson would read 4 KB of /dev/urandom */
    bool is_private = prctl(PR_SET_DUMPABLE, 0) == 0;
    if (is_private && sbx_equal(role, "attach"))
        return pod_attach();
    if (sbx_equal(role, "witness"))
        return pod_witness();
    if (is_private && getpid() == 1) {
        if (!sbx_equal(role, "pod"))
            serve_standard_input(&err);
        else if (family_init(&err) == 0)
            return pod_main(argv[2]);
    }
    fprintf(stderr, "sbx-guest: %s\n", err.message);
    return 1;
}
