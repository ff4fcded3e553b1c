/* Reads the text of the kernel's files. It needs only the C library, as sbx-wine-init does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct killing {
    int signal;
    const char *name; /* points into the text */
    int name_length;
};

/* From /proc/PID/stat. False unless a signal is ending that process, or has ended it. */
bool read_killing(const char *stat_text, struct killing *out);

/* From a control group's lines of "NAME NUMBER". 0 if none has that name. */
int64_t read_named_count(const char *text, const char *name);
