/* Turns a request to run something into what CreateProcess needs. */
#pragma once

#include "base/json.h"

/* Starts zeroed. */
struct command {
    char *program; /* absolute */
    char *line;
    char *folder;
    wchar_t *environment;
    bool is_for_cmd;
    char *batch_file; /* the one that cmd.exe is to begin with, or NULL */
    void *console;    /* a pseudo console that the caller lends it, or NULL */
};

#define AUTO_COMMAND SBX_AUTO(command_free)
void command_free(struct command *command);

/* From one of `argv` (an array), `line` (for cmd.exe), or `program` with `args` (a command-line
 * tail); and from `cwd` and `env` (an object). A program that is not there is SBX_NOT_FOUND. */
int command_from_request(const json_t *params, struct command *out, struct sbx_error *err);

/* False if powershell.exe is missing, or is Wine's stub. */
bool has_real_powershell(void);
