/* A family is a program that the guest started, with every process that descends from it. */
#pragma once

#include "base/win32/win32.h"
#include "windows/command.h"
#include "windows/output.h"

struct family;

int family_init(struct sbx_error *err);

/* With `debug`, crashes are caught as a debugger would; otherwise their job tells of them.
 * `outputs` is NULL, or the two outputs that the family keeps from now on. */
int family_start(const struct command *command, HANDLE standard[3], bool debug,
                 struct output **outputs, struct family **out, struct sbx_error *err);

/* The newest family with that process, from `pid` in the parameters. Families are never freed. */
int family_find(const json_t *params, struct family **out, struct sbx_error *err);

DWORD family_root(const struct family *family);
/* Index 0 is stdout and 1 stderr; NULL if they were not kept. */
struct output *family_output(const struct family *family, int index);
/* Whether that process is running in the family. The system's helpers do not count. */
bool family_has(const struct family *family, DWORD pid);
void family_kill(struct family *family);

enum family_change {
    FAMILY_ROOT_EXITED = 1,
    FAMILY_ENDED = 2,
    FAMILY_CRASHED = 4,
};

/* Waits for any of the changes, and returns those that have happened; 0 at the deadline or on
 * cancellation. */
unsigned family_wait(struct family *family, unsigned changes, int64_t deadline,
                     struct sbx_cancel *cancel);

/* Process `pid` as {pid, image, running, exit_code}, with the family's `ended`, `last_to_exit`,
 * `failed_heir`, `crashes` and `processes`. */
json_t *family_describe(const struct family *family, DWORD pid);

/* For the debugger */
void family_note_process(struct family *family, DWORD pid);
/* Takes `problem`, which has a `kind`, and adds the process to it. */
void family_note_problem(struct family *family, DWORD pid, json_t *problem);

/* Every family's problems so far. */
json_t *family_problems(void);

/* NULL if the process is gone. */
char *image_of_process(HANDLE process);

/* The debugger's best guess at what a process would have crashed of. Takes `exception`. */
void family_note_exception(struct family *family, DWORD pid, json_t *exception);
/* Those of every process, newest first, in the form of crashes. */
json_t *family_exceptions(void);
