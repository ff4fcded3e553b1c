/* A workspace for a guest that shares no disk with the host: its tracked and unignored files are
 * sent there, and what changed is sent back (wire/cargo.h). The run then holds what a copy holds
 * once its unchanged files have been dropped, so all of changes.h works on it. */
#pragma once

#include "base/stream.h"
#include "workspace/workspace.h"

/* What is to be sent. */
struct sbx_cargo;
#define SBX_AUTO_CARGO SBX_AUTO(sbx_cargo_free)
void sbx_cargo_free(struct sbx_cargo **variable);

struct sbx_cargo_request {
    const json_t *policy; /* from sbx_policy_resolve() */
    const char *home;     /* sbx's own */
    bool for_windows;
    const struct sbx_cancel *cancel;
};

/* Needs no sandbox. Refuses by name what could not arrive as it is, and a project that is too large
 * to send unasked. Gives NULL if there is neither a workspace nor a file to inject. */
int sbx_cargo_survey(const struct sbx_cargo_request *request, struct sbx_cargo **out,
                     struct sbx_error *err);

/* The host's folder; NULL if there are only injected files. */
const char *sbx_cargo_source(const struct sbx_cargo *cargo);

/* Also makes the workspace in the folder `run`. */
int sbx_cargo_send(const struct sbx_cargo *cargo, const char *run, struct sbx_stream *to,
                   struct sbx_error *err);

bool sbx_workspace_is_carried(const char *run);

/* Where the guest's changes come from. */
struct sbx_homecoming {
    /* Gives a stream, which stays the caller's, of those that came after this look. */
    int (*ask)(void *context, int64_t since, struct sbx_stream **stream, struct sbx_error *err);
    void *context;
    bool from_windows;
};

/* Adds to the `notes` of `result`, which may be NULL, what could not come back. */
int sbx_workspace_receive(const char *run, const struct sbx_homecoming *source, json_t *result,
                          struct sbx_error *err);

/* What has come back so far, as layers that the run holds until it does this again. */
int sbx_carried_seal(const char *run, json_t **out, struct sbx_error *err);
/* Makes of that the workspace of a fork, in its folder `run`. */
int sbx_carried_inherit(const char *home, const json_t *sealed, const char *run,
                        struct sbx_error *err);
