/* An AppContainer's life: the workspace, the plan, the grants, and a guest that runs only once
 * Windows has confirmed where it is. */
#pragma once

#include "backend/appcontainer/calls.h"

struct sbx_container_host {
    const struct sbx_container_calls *calls;
    const char *journal; /* its folder */
    const char *guest;   /* the program */
    const char *system;  /* "Windows 10.0.26100" */
    unsigned processors;
};

/* As the backend's entries of these names. */
int sbx_container_start(const struct sbx_container_host *host, const struct sbx_boot *boot,
                        struct sbx_machine **machine, struct sbx_stream **channel,
                        struct sbx_error *err);
void sbx_container_destroy(const struct sbx_container_host *host, struct sbx_machine *machine);
int sbx_container_before_command(struct sbx_machine *machine, struct sbx_error *err);
int sbx_container_after_command(struct sbx_machine *machine, struct sbx_error *err);
void sbx_container_add_last_words(struct sbx_machine *machine, struct sbx_buf *out);
int sbx_container_revoke_grants(const struct sbx_container_host *host,
                                const struct sbx_cancel *cancel, json_t *result,
                                struct sbx_error *err);
/* explain.c */
void sbx_container_explain_failure(const json_t *status, const json_t *state, const char *output,
                                   json_t *notes);
