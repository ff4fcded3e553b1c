/* A Wine desktop, whether in a jail or in a pod: how sbx-wine-init is started, and what its log
 * shows that the guest cannot see. */
#pragma once

#include "backend/backend.h"
#include "backend/jail/log.h"
#include "backend/wine/install.h"
#include "backend/wine/trace.h"
#include "wire/activity.h"

#define SBX_WINE_DRIVE_C SBX_WINE_PREFIX "/drive_c"
#define SBX_WINE_GUEST_FOLDER SBX_WINE_DRIVE_C "/sbx"

/* Gives {argv[], env{}, cwd}. Its descriptors 0 and 1 are to be the guest's channel, 2 the log, and
 * 3 a socket. */
json_t *sbx_wine_desktop_command(const struct sbx_spec *spec, const char *loader,
                                 bool has_powershell);
/* The size that this command and the base prefix give it, as {width, height}. */
json_t *sbx_wine_desktop_screen(void);

struct sbx_wine_desktop {
    int init; /* our end of that socket */
    struct sbx_thread *log_reader;
    void (*audit)(void *log, const char *event, json_t *details);
    void *audit_log;

    struct sbx_mutex mutex;
    struct sbx_condition changed;
    struct sbx_log log;
    bool has_log_ended;
    char awaited[48]; /* the line that catching up waits for, until it has come */
    json_t *problems;
    struct sbx_wine_trace trace;
    struct sbx_activity activity;
};

/* The caller then sets `init` and `log.fd`, which become the desktop's, and starts watching. */
void sbx_wine_desktop_init(struct sbx_wine_desktop *self, const struct sbx_boot *boot);
int sbx_wine_desktop_watch(struct sbx_wine_desktop *self, struct sbx_error *err);
int sbx_wine_desktop_await_display(struct sbx_wine_desktop *self, struct sbx_error *err);
/* Asks the init for a sign of life, and reads the log up to it. With SBX_START_DESKTOP, the first
 * also has it start the desktop. */
int sbx_wine_desktop_catch_up(struct sbx_wine_desktop *self, struct sbx_error *err);
/* Waits until the log's other end is closed. */
void sbx_wine_desktop_free(struct sbx_wine_desktop *self);

/* As the entries of struct sbx_backend. Each counts all that happened before it was called. One
 * thread at a time. */
int sbx_wine_desktop_add_problems(struct sbx_wine_desktop *self, json_t *problems,
                                  struct sbx_error *err);
void sbx_wine_desktop_add_activity(struct sbx_wine_desktop *self, json_t *record);
void sbx_wine_desktop_add_last_words(struct sbx_wine_desktop *self, struct sbx_buf *out);
