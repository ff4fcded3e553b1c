/* What `sbx doctor --selftest` tries. */
#pragma once

#include "base/json.h"

enum sbx_check_need {
    SBX_NEEDS_WINDOWS = 1, /* the real one, with its .NET Framework and UI Automation */
    SBX_NEEDS_POWERSHELL = 2,
    SBX_NEEDS_OBSERVER = 4, /* Windows' event log, or what the backend has in its place */
};

/* What a result cannot tell by itself. */
enum sbx_file_proof {
    SBX_PROVE_NOTHING,
    SBX_PROVE_COPY,    /* its `path` holds the same bytes as hello.exe */
    SBX_PROVE_CHANGED, /* its `path` differs from that of the last step with this proof, if any */
};

#define SBX_STEPS(...) ((const struct sbx_check_step[]){__VA_ARGS__, {NULL}})

struct sbx_check_step {
    /* As a line of a .sbx file, in the samples' folder. $pid is the program last launched, and $x
     * and $y are the middle of the last control. */
    const char *command;
    /* What the result holds, in JSON with single quotes; NULL if it need only succeed. A string is
     * a pattern. Each item of an array must be found in the result's, which [] wants empty. */
    const char *expected;
    enum sbx_file_proof proof;
};

struct sbx_selftest_check {
    const char *name;
    const struct sbx_check_step *steps; /* up to one with no command */
    unsigned needs;
};

/* Ends with a NULL name. Those that work inside a sandbox come first, and share one. */
extern const struct sbx_selftest_check sbx_selftest_checks[];

/* Likewise, for a Windows backend that runs commands on a workspace. */
extern const struct sbx_selftest_check sbx_selftest_command_checks[];
/* Fills a new folder with the files that those need, and sets the variables that name them. */
int sbx_selftest_make_project(const char *folder, json_t *variables, struct sbx_error *err);

/* Fails with SBX_FAILED, naming the key, unless `result` holds what a step's `expected` asks for.
 */
int sbx_check_result(const json_t *result, const char *expected, struct sbx_error *err);
