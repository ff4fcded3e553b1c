#include "backend/jail/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/system.h"
#include "base/text.h"

enum {
    LARGEST_TABLE = 16 << 20,
    EMPTYING_TIMEOUT_MS = 10000,
    EMPTYING_CHECK_MS = 5,
    DEFAULT_PERIOD_US = 100000,
    MIB = 1 << 20
};

static const struct resource {
    const char *controller;
    const char *words;
    int64_t unit;
    const char *limit[2]; /* in v1, and in v2 */
    const char *events[2];
    enum sbx_quota_file events_kind;
} resources[] = {
    [SBX_CPU] = {"cpu", "CPU", DEFAULT_PERIOD_US / 1000, {"cpu.cfs_quota_us", "cpu.max"}},
    [SBX_MEMORY] = {"memory",
                    "memory",
                    MIB,
                    {"memory.limit_in_bytes", "memory.max"},
                    {"memory.oom_control", "memory.events"},
                    SBX_QUOTA_MEMORY_EVENTS},
    [SBX_PROCESSES] = {"pids",
                       "processes",
                       1,
                       {"pids.max", "pids.max"},
                       {"pids.events", "pids.events"},
                       SBX_QUOTA_PROCESS_EVENTS},
};

static bool lists(const char *list, const char *word)
{
    SBX_AUTO_FREE char *all = sbx_format(",%s,", list);
    SBX_AUTO_FREE char *one = sbx_format(",%s,", word);
    return all && one && strstr(all, one);
}

/* Lines are "ID:CONTROLLERS:PATH", with no controllers for v2. */
static char *own_group(const char *memberships, const char *controller, int *version)
{
    SBX_AUTO_FREE char *copy = sbx_copy(memberships);
    const char *unified = NULL;
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && lists(controllers, controller)) {
            *version = 1;
            return sbx_copy(line);
        }
        if (line && !*controllers)
            unified = line;
    }
    *version = 2;
    return sbx_copy(unified);
}

char *sbx_cgroup_locate(const char *memberships, const char *mounts, const char *controller,
                        int *version)
{
    SBX_AUTO_FREE char *group = own_group(memberships, controller, version);
    SBX_AUTO_FREE char *copy = group && !strstr(group, "/..") ? sbx_copy(mounts) : NULL;
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        char top[1024];
        char point[1024];
        char type[16];
        char options[256];
        const char *second_half = strstr(line, " - ");
        if (second_half && sscanf(line, "%*s %*s %*s %1023s %1023s", top, point) == 2 &&
            sscanf(second_half, " - %15s %*s %255s", type, options) == 2 &&
            (*version == 2 ? sbx_equal(type, "cgroup2")
                           : sbx_equal(type, "cgroup") && lists(options, controller)) &&
            sbx_path_within(group, top)) {
            const char *below = group + strlen(top);
            return sbx_path_join(point, below + (*below == '/'));
        }
    }
    return NULL;
}

static int put(const char *folder, const char *file, const char *text, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, file);
    SBX_AUTO_FD int fd = path ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    return fd >= 0 && write(fd, text, strlen(text)) >= 0
               ? 0
               : sbx_fail_os(err, "write %s to %s", text, path);
}

/* The members of a group, unless any of them is not sbx. */
static bool list_if_ours(const char *folder, struct sbx_buf *members)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, "cgroup.procs");
    SBX_AUTO_FREE char *ours = NULL;
    bool all_ours = sbx_path_resolve("/proc/self/exe", &ours, NULL) == 0 &&
                    sbx_read_file(path, LARGEST_TABLE, members, NULL) == 0 && members->size;
    for (const char *line = members->data; all_ours && *line; line += strcspn(line, "\n") + 1) {
        SBX_AUTO_FREE char *link = sbx_format("/proc/%ld/exe", strtol(line, NULL, 10));
        SBX_AUTO_FREE char *program = NULL;
        all_ours = sbx_path_resolve(link, &program, NULL) == 0 && sbx_is_same_sbx(program, ours);
    }
    return all_ours;
}

/* In v2 a group cannot have both processes and limited groups in it. One that was made for sbx
 * alone is ours to arrange, and goes with all in it when sbx has ended. */
static int hand_down(const char *own, const char *controller, struct sbx_error *err)
{
    SBX_AUTO_FREE char *word = sbx_format("+%s", controller);
    SBX_AUTO_FREE char *aside = sbx_path_join(own, "sbx-itself");
    SBX_AUTO_BUF struct sbx_buf members = {0};
    if (!word || !aside)
        return sbx_fail_memory(err);
    if (put(own, "cgroup.subtree_control", word, err) == 0)
        return 0;
    if (errno != EBUSY)
        return -1;
    if (!list_if_ours(own, &members))
        return sbx_fail(err, SBX_UNSUPPORTED, "other programs share sbx's control group %s", own);
    if (mkdir(aside, 0755) < 0 && errno != EEXIST)
        return sbx_fail_os(err, "create the control group %s", aside);
    for (char *rest = members.data, *pid; (pid = strsep(&rest, "\n")) && *pid;)
        if (put(aside, "cgroup.procs", pid, err) < 0)
            return -1;
    return put(own, "cgroup.subtree_control", word, err);
}

static int find_parent(const char *controller, char **own, int *version, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf memberships = {0};
    SBX_AUTO_BUF struct sbx_buf mounts = {0};
    if (sbx_read_file("/proc/self/cgroup", LARGEST_TABLE, &memberships, err) < 0 ||
        sbx_read_file("/proc/self/mountinfo", LARGEST_TABLE, &mounts, err) < 0)
        return -1;
    *own =
        sbx_cgroup_locate(sbx_buf_text(&memberships), sbx_buf_text(&mounts), controller, version);
    if (!*own)
        return sbx_fail(err, SBX_UNSUPPORTED, "no control groups are mounted for it");
    if (sbx_equal(sbx_path_name(*own), "sbx-itself"))
        *strrchr(*own, '/') = '\0';
    return *version == 2 ? hand_down(*own, controller, err) : 0;
}

static int keep_open(struct sbx_cgroups *groups, const char *folder, const char *file,
                     enum sbx_quota_file kind, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, file);
    int fd = path ? open(path, (kind == SBX_QUOTA_DOOR ? O_WRONLY : O_RDONLY) | O_CLOEXEC) : -1;
    if (fd < 0)
        return sbx_fail_os(err, "open %s", path);
    groups->files[groups->file_count].kind = kind;
    groups->files[groups->file_count++].fd = fd;
    return 0;
}

static int make_group(struct sbx_cgroups *groups, const char *notes, const char *folder,
                      struct sbx_error *err)
{
    if (sbx_exists(folder)) /* one group can serve several controllers */
        return 0;
    SBX_AUTO_FREE char *path = sbx_path_join(notes, "cgroups");
    SBX_AUTO_STREAM struct sbx_stream *file = NULL;
    if (sbx_file_open(path, SBX_OPEN_APPEND, &file, err) < 0 ||
        file->write(file, folder, strlen(folder) + 1, err) < 0)
        return -1;
    if (mkdir(folder, 0755) < 0)
        return sbx_fail_os(err, "create the control group %s", folder);
    /* In v1, one thread can move itself without stopping the machine's other processes. */
    return keep_open(groups, folder, groups->version == 1 ? "tasks" : "cgroup.procs",
                     SBX_QUOTA_DOOR, err);
}

/* Or the limit would only make it slow. A kernel that cannot swap has none of these files. */
static int forbid_swap(const char *folder, int version, const char *limit, struct sbx_error *err)
{
    if (version == 2)
        return sbx_exists_in(folder, "memory.swap.max") ? put(folder, "memory.swap.max", "0", err)
                                                        : 0;
    if (put(folder, "memory.oom_control", "0", err) < 0)
        return -1;
    return sbx_exists_in(folder, "memory.memsw.limit_in_bytes")
               ? put(folder, "memory.memsw.limit_in_bytes", limit, err)
               : put(folder, "memory.swappiness", "0", err);
}

static int limit(struct sbx_cgroups *groups, const char *notes, const char *name,
                 const struct resource *resource, int64_t most, struct sbx_error *err)
{
    SBX_AUTO_FREE char *own = NULL;
    if (find_parent(resource->controller, &own, &groups->version, err) < 0)
        return -1;
    SBX_AUTO_FREE char *folder = sbx_path_join(own, name);
    SBX_AUTO_FREE char *number = sbx_format("%lld", (long long)most * resource->unit);
    const char *events = resource->events[groups->version - 1];
    if (!folder || !number)
        return sbx_fail_memory(err);
    if (make_group(groups, notes, folder, err) < 0 ||
        put(folder, resource->limit[groups->version - 1], number, err) < 0 ||
        (resource == &resources[SBX_MEMORY] &&
         forbid_swap(folder, groups->version, number, err) < 0))
        return -1;
    return events ? keep_open(groups, folder, events, resource->events_kind, err) : 0;
}

int sbx_cgroups_limit(struct sbx_cgroups *groups, const char *notes, const char *name,
                      enum sbx_resource resource, int64_t most, struct sbx_error *err)
{
    if (limit(groups, notes, name, &resources[resource], most, err) == 0)
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "this host cannot limit %s: %s", resources[resource].words,
             err->message);
    return sbx_hint(
        err, "%s",
        groups->version == 2
            ? "give sbx a control group of its own: `systemd-run --user --scope -p "
              "Delegate=yes sbx …`"
            : "with cgroups v1 that takes root, or a group that root has handed to you");
}

void sbx_cgroups_close(struct sbx_cgroups *groups)
{
    while (groups->file_count)
        close(groups->files[--groups->file_count].fd);
}

void sbx_cgroups_remove(const char *notes)
{
    SBX_AUTO_FREE char *path = sbx_path_join(notes, "cgroups");
    SBX_AUTO_BUF struct sbx_buf folders = {0};
    sbx_read_file(path, LARGEST_TABLE, &folders, NULL);
    /* v1 has no event for a group's last process leaving. */
    int64_t deadline = sbx_deadline_in(EMPTYING_TIMEOUT_MS);
    for (size_t at = 0; at < folders.size; at += strlen(folders.data + at) + 1)
        while (rmdir(folders.data + at) < 0 && errno == EBUSY && sbx_now() < deadline)
            sbx_sleep(EMPTYING_CHECK_MS);
}
