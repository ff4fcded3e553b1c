/* This process and its surroundings. Returned strings are the caller's to free. */
#pragma once

#include "base/cancel.h"
#include "base/fs.h"

/* Prepares the process and gives its arguments as UTF-8. For main() only. */
int sbx_process_init(int argc, char **argv, struct sbx_names *arguments, struct sbx_error *err);
/* The first Ctrl-C or request to terminate cancels; the second ends the process at once. For
 * main() only, before it starts any thread. */
void sbx_cancel_on_interrupt(struct sbx_cancel *cancel);

/* After that: while there is a handler, it gets these signals first, with the others that a program
 * in the foreground can expect, by Linux's numbers. It returns false to leave one to its usual
 * fate. Setting NULL waits until the last call has returned. */
enum {
    SBX_SIGNAL_INTERRUPT = 2,
    SBX_SIGNAL_RESIZE = 28
};
void sbx_divert_signals(bool (*handle)(void *context, int number), void *context);

/* NULL if unset or empty. */
char *sbx_environment(const char *name);
char *sbx_current_folder(void);
char *sbx_own_executable(void);
/* On Linux that is bin/sbx (cli/front.c), also once it has become this file of its installation,
 * to which it gives its own path as the first word. */
#define SBX_WHOLE_PROGRAM "lib/sbx/sbx"
char *sbx_whole_program_of(const char *front);
/* On Linux: whether two programs are one, or those two of one installation. */
bool sbx_is_same_sbx(const char *one, const char *other);
int64_t sbx_own_pid(void);

enum sbx_known_folder {
    SBX_FOLDER_HOME,
    SBX_FOLDER_CONFIG, /* these three are sbx's own folder in the platform's */
    SBX_FOLDER_STATE,
    SBX_FOLDER_CACHE,
    SBX_FOLDER_GUEST, /* the guest's programs, installed with sbx */
};
/* NULL if the system does not say. */
char *sbx_known_folder(enum sbx_known_folder which);

uint64_t sbx_random(void);

/* Shows a file in the user's usual program for it. */
int sbx_show_file(const char *path, struct sbx_error *err);

/* Describes errno or GetLastError(). */
enum sbx_code sbx_last_os_error(char *text, size_t size);
