#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hosted.h"
#include "base/json.h"
#include "base/posix/fd.h"
#include "base/posix/process.h"
#include "base/solo.h"
#include "base/text.h"

static struct {
    char *start;
    size_t size;
} command_line;

int sbx_process_init(int argc, char **argv, struct sbx_names *arguments, struct sbx_error *err)
{
    /* Our threads mostly wait, and a heap for each costs more to map than sharing one does. */
    mallopt(M_ARENA_MAX, 1);
    json_object_seed(sbx_random()); /* or jansson would read 4 KB of /dev/urandom */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* With a standard stream closed, the next file opened would become it. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return sbx_fail_os(err, "open /dev/null");
    for (int i = 0; i < argc; i++)
        if (sbx_names_add(arguments, sbx_copy(argv[i]), err) < 0)
            return -1;
    if (argc) {
        command_line.start = argv[0];
        command_line.size = (size_t)(strchr(argv[argc - 1], 0) + 1 - argv[0]);
    }
    return 0;
}

void sbx_replace_arguments(const char *argument)
{
    size_t name_size = strlen(command_line.start) + 1;
    memset(command_line.start + name_size, 0, command_line.size - name_size);
    snprintf(command_line.start + name_size, command_line.size - name_size, "%s", argument);
}

char *sbx_environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? sbx_copy(value) : NULL;
}

char *sbx_current_folder(void)
{
    return getcwd(NULL, 0);
}

static char *find_own_executable(void)
{
    /* Not realpath(): a rebuild replaces the file under a running server. */
    char path[4096];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path - 1);
    if (length < 0)
        return NULL;
    path[length] = '\0';
    if (sbx_ends_with_any_case(path, " (deleted)"))
        path[(size_t)length - strlen(" (deleted)")] = '\0';
    if (sbx_ends_with_any_case(path, "/" SBX_WHOLE_PROGRAM) && command_line.start &&
        *command_line.start == '/')
        return sbx_copy(command_line.start);
    return sbx_copy(path);
}

char *sbx_own_executable(void)
{
    if (sbx_hosted_executable())
        return sbx_copy(sbx_hosted_executable());
    static char *known; /* only ever set while there is one thread */
    if (!known && sbx_is_solo())
        known = find_own_executable();
    return known ? sbx_copy(known) : find_own_executable();
}

int64_t sbx_own_pid(void)
{
    return getpid();
}

uint64_t sbx_random(void)
{
    uint64_t number = 0;
    while (getrandom(&number, sizeof number, 0) < 0 && errno == EINTR)
        continue;
    return number;
}

int sbx_show_file(const char *path, struct sbx_error *err)
{
    return sbx_spawn((const char *[]){"xdg-open", path, NULL}, (int[]){-1, -1, -1}, 3, NULL, err);
}

enum sbx_code sbx_last_os_error(char *text, size_t size)
{
    int number = errno;
    char scratch[128];
    snprintf(text, size, "%s", strerror_r(number, scratch, sizeof scratch));
    switch (number) {
    case ENOENT:
    case ENOTDIR:
    case ECONNREFUSED:
        return SBX_NOT_FOUND;
    case EEXIST:
    case ENOTEMPTY:
    case EADDRINUSE:
        return SBX_CONFLICT;
    case EACCES:
    case EPERM:
    case EROFS:
        return SBX_DENIED;
    case ENOSPC:
    case EDQUOT:
        return SBX_NO_CAPACITY;
    case ELOOP:
    case ENAMETOOLONG:
        return SBX_INVALID_REQUEST;
    default:
        return SBX_INTERNAL;
    }
}
