#include "linux/kernel_text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum {
    FLAGS_FIELD = 9,
    EXITING_FLAG = 4,
    EXIT_STATUS_FIELD = 52
};

/* Of /proc/PID/stat, whose second field, the name, ends at `name_end`. */
static long read_field(const char *name_end, int wanted)
{
    const char *field = name_end;
    for (int number = 2; field && number < wanted; number++)
        field = strchr(field + 1, ' ');
    return field ? strtol(field, NULL, 10) : 0;
}

bool read_killing(const char *stat_text, struct killing *out)
{
    const char *name = strchr(stat_text, '(');
    const char *name_end = name ? strrchr(name, ')') : NULL;
    if (!name_end)
        return false;
    int status = (int)read_field(name_end, EXIT_STATUS_FIELD);
    *out = (struct killing){WTERMSIG(status), name + 1, (int)(name_end - name - 1)};
    /* While a live process is being traced, the status field holds a signal too. */
    return read_field(name_end, FLAGS_FIELD) & EXITING_FLAG && WIFSIGNALED(status);
}

int64_t read_named_count(const char *text, const char *name)
{
    size_t length = strlen(name);
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, name, length) == 0 && line[length] == ' ')
            return strtoll(line + length, NULL, 10);
    }
    return 0;
}
