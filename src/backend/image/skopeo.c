/* A registry can send its client anywhere: for a token, a layer or by a redirect. So for a remote
 * caller skopeo runs in a jail that has none of the host's logins, and whose only way out is the
 * proxy, which judges every address. */
#include "backend/image/skopeo.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/jail/network.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/text.h"

#define SHOWN(path) "--ro-bind-try", path, path
#define JAILED_DRAFT "/draft"

enum {
    TICK_MS = 250
};

/* What a registry or skopeo says, and what that means. Anything else is a failure to answer. */
static const struct {
    const char *const *signs;
    enum sbx_code code;
    const char *hint;
} refusals[] = {
    {SBX_LIST("*unauthorized*", "*denied*", "*authentication required*"), SBX_DENIED,
     "check the name; a private image needs `skopeo login`, and for anyone but the user a line "
     "under trusted_registries"},
    {SBX_LIST("*rejected by policy*", "*Source image rejected*", "*registry * is blocked*"),
     SBX_DENIED, "the host's rules in /etc/containers refuse it"},
    {SBX_LIST("*manifest unknown*", "*name unknown*", "*not found*", "*no descriptor found*"),
     SBX_NOT_FOUND, "check its name and tag"},
    {SBX_LIST("*more than one image*"), SBX_INVALID_REQUEST, "choose one, as oci:PATH:TAG"},
    {SBX_LIST("*no image found in *"), SBX_UNSUPPORTED, "it has no build for this machine"},
};

struct run {
    struct sbx_names argv;
    struct sbx_log log;
    char last_words[sizeof((struct sbx_log *)NULL)->line];
    pid_t pid; /* on the host, or else: */
    struct sbx_jail jail;
    struct sbx_jail_network *network;
    struct sbx_mutex mutex;
    char refused[SBX_COUNT(((struct sbx_error *)NULL)->hint)];
};

static void end_run(struct run *self)
{
    if (self->pid > 0) {
        kill(-self->pid, SIGKILL);
        waitpid(self->pid, NULL, 0);
    }
    sbx_jail_destroy(&self->jail);
    sbx_jail_network_stop(self->network);
    sbx_log_close(&self->log);
    sbx_names_free(&self->argv);
}

static bool is_jailed(const json_t *chosen)
{
    return sbx_equal(sbx_json_string(chosen, "access"), "public");
}

const char *sbx_skopeo_draft(const json_t *chosen)
{
    return is_jailed(chosen) ? JAILED_DRAFT : SBX_SKOPEO_DRAFT;
}

/* Its lines look like: time="…" level=fatal msg="what \"failed\"" */
static void keep_last_words(void *context, const char *line)
{
    struct run *self = context;
    const char *start = strstr(line, "msg=\"");
    size_t size = 0;
    for (const char *c = start ? start + strlen("msg=\"") : line; *c && (!start || *c != '"');
         c++) {
        c += start && *c == '\\' && c[1];
        self->last_words[size++] = *c;
    }
    self->last_words[size] = '\0';
}

static int open_folder(const char *path)
{
    return path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
}

static int start_on_host(struct run *self, const struct sbx_image_step *step, const char *draft,
                         const int outputs[2], struct sbx_error *err)
{
    const char *layout = sbx_json_string(step->chosen, "layout");
    SBX_AUTO_FD int draft_fd = open_folder(draft);
    SBX_AUTO_FD int layout_fd = open_folder(layout);
    if ((draft && draft_fd < 0) || (layout && layout_fd < 0))
        return sbx_fail_os(err, "open %s", layout ? layout : draft);
    int fds[] = {-1, outputs[0], outputs[1], draft_fd, layout_fd};
    return sbx_spawn((const char *const *)self->argv.items, fds, SBX_COUNT(fds), &self->pid, err);
}

static json_t *no_commands(void *context)
{
    (void)context;
    return json_array();
}

/* The sandbox's own log is for what its commands did. */
static void keep_refusal(void *context, const char *event, json_t *details)
{
    struct run *self = context;
    SBX_LOCKED(&self->mutex);
    if (sbx_equal(event, "network") && sbx_equal(sbx_json_string(details, "outcome"), "refused"))
        snprintf(self->refused, sizeof self->refused, "%s", sbx_json_text(details, "host"));
    json_decref(details);
}

static void ignore_sentence(void *context, const char *sentence)
{
    (void)context;
    (void)sentence;
}

/* The proxy can only start once the jail has, so its address arrives on the standard input. */
static int start_proxy(struct run *self, int input, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *traffic = json_pack("{s:b}", "proxied", true);
    SBX_AUTO_JSON json_t *greeting = json_object();
    struct sbx_boot boot = {&(struct sbx_spec){SBX_NETWORK_BLOCKLIST, traffic},
                            .audit = keep_refusal, .log = self,
                            .witness = {no_commands, ignore_sentence}};
    if (!traffic || !greeting)
        return sbx_fail_memory(err);
    if (sbx_jail_network_start(&self->jail, &boot, &(struct sbx_machine){.greeting = greeting},
                               &self->network, err) < 0)
        return -1;
    const char *server = sbx_json_text(json_object_get(greeting, "proxy"), "server");
    return dprintf(input, "http://%s\n", server) < 0 ? sbx_fail_os(err, "start skopeo") : 0;
}

static int start_in_jail(struct run *self, const char *draft, const int outputs[2],
                         struct sbx_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return sbx_fail_os(err, "create a pipe");
    SBX_AUTO_FD int theirs = ends[0];
    SBX_AUTO_FD int ours = ends[1];
    struct sbx_jail_plan plan = {.base = draft,
                                 .arguments = (const char *const *)self->argv.items,
                                 .fds = {theirs, outputs[0], outputs[1], -1}};
    return sbx_jail_start(&plan, &self->jail, err) < 0 ? -1 : start_proxy(self, ours, err);
}

/* The host's rules for registries and signatures hold in there too. */
static int add_jail_words(struct run *self, const char *skopeo, struct sbx_error *err)
{
    return sbx_names_add_all(
        &self->argv,
        SBX_LIST(SHOWN("/etc/containers/policy.json"), SHOWN("/etc/containers/registries.d"),
                 SHOWN("/etc/containers/registries.conf"),
                 SHOWN("/etc/containers/registries.conf.d"), SHOWN("/etc/pki/ca-trust"),
                 SHOWN("/etc/pki/containers"), SHOWN(skopeo), "--tmpfs", "/var/tmp", "--bind",
                 SBX_JAIL_WRITABLE, JAILED_DRAFT, "/bin/sh", "-c",
                 "read -r at && export HTTP_PROXY=$at HTTPS_PROXY=$at && exec \"$@\"", "sh"),
        err);
}

static int explain(struct run *self, const char *name, struct sbx_error *err)
{
    SBX_LOCKED(&self->mutex);
    if (*self->refused) {
        sbx_fail(err, SBX_DENIED, "cannot get %s: %s has no public address", name, self->refused);
        return sbx_hint(err, "the operator can list its registry under trusted_registries");
    }
    sbx_fail(err, SBX_INTERNAL, "cannot get %s: %s", name, self->last_words);
    for (size_t i = 0; i < SBX_COUNT(refusals); i++) {
        if (sbx_matches_one_of(self->last_words, refusals[i].signs)) {
            err->code = refusals[i].code;
            return sbx_hint(err, "%s", refusals[i].hint);
        }
    }
    return sbx_hint(err, "check the name, and that this machine can reach the registry");
}

static int await_end(struct run *self, struct sbx_image_step *step, struct sbx_error *err)
{
    while (sbx_log_read(&self->log)) {
        if (sbx_image_keep_going(step, err) < 0)
            return -1;
        sbx_wait_readable(self->log.fd, sbx_deadline_in(TICK_MS));
    }
    pid_t *pid = self->pid ? &self->pid : &self->jail.init;
    int status = -1;
    while (waitpid(*pid, &status, 0) < 0 && errno == EINTR)
        continue;
    *pid = 0;
    return status == 0 ? 0 : explain(self, sbx_json_text(step->chosen, "name"), err);
}

int sbx_run_skopeo(struct sbx_image_step *step, const char *const *words, const char *draft,
                   int output, struct sbx_error *err)
{
    SBX_AUTO(end_run) struct run self = {.log = SBX_NO_LOG, .jail = SBX_NO_JAIL};
    SBX_AUTO_FREE char *skopeo = NULL;
    bool jailed = is_jailed(step->chosen);
    if (sbx_image_find_tool("skopeo", &skopeo, err) < 0 ||
        (jailed && add_jail_words(&self, skopeo, err) < 0) ||
        sbx_names_add_all(&self.argv, SBX_LIST(skopeo), err) < 0 ||
        sbx_names_add_all(&self.argv, words, err) < 0)
        return -1;
    SBX_AUTO_FD int errors = sbx_log_open(&self.log, keep_last_words, &self, err);
    const int outputs[] = {output, errors};
    if (errors < 0 || (jailed ? start_in_jail(&self, draft, outputs, err)
                              : start_on_host(&self, step, draft, outputs, err)) < 0)
        return -1;
    sbx_close_fd(&errors);
    return await_end(&self, step, err);
}
