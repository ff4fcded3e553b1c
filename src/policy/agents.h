/* What each coding agent needs of a sandbox. */
#pragma once

#include "base/json.h"

/* Lists end with NULL. */
struct sbx_agent {
    const char *name;
    const char *title;
    const char *executable;
    const char *package; /* on npm, or NULL */
    const char *install; /* how, if it is not on npm */

    const char *image;
    bool image_lacks_it; /* so npx fetches the package */
    int cpu_millis;
    int memory_mib;

    const char *const *hosts;
    const char *const *secrets; /* variables; any one will do */
    const char *const *env;     /* NAME=VALUE */

    /* With a task, it runs as: EXECUTABLE UNATTENDED… [ARGUMENT…] [TASK_FLAG] TASK */
    const char *const *unattended;
    const char *task_flag;
};

/* Takes the title too, in any case. Fails with a suggestion. */
int sbx_agent_find(const char *name, const struct sbx_agent **out, struct sbx_error *err);
/* The command that installs it. */
json_t *sbx_agent_installation(const struct sbx_agent *agent);
/* An array of all of them. It says nothing of the host. */
json_t *sbx_agents_describe(void);
