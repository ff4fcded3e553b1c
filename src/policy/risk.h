/* How much harm a command could do, going by its words alone. A heuristic: it cannot see into a
 * script or a program. */
#pragma once

#include "base/json.h"

enum sbx_risk {
    SBX_RISK_LOW,
    SBX_RISK_MEDIUM,
    SBX_RISK_HIGH,     /* waits for approval */
    SBX_RISK_CRITICAL, /* is refused */
    SBX_RISKS
};

extern const char *const sbx_risk_names[SBX_RISKS];
/* Low for any other name, and for NULL. */
enum sbx_risk sbx_risk_from_name(const char *name);

/* Where a command runs. Any pointer may be NULL. */
struct sbx_scene {
    bool is_windows;
    bool has_powershell;    /* which then gets a line for the best shell */
    const char *workspace;  /* commands start there */
    bool writes_workspace;  /* in place, with no undo */
    const json_t *writable; /* the other host paths of which that is true */
    const char *home;
    bool limits_processes;
    const json_t *rules; /* the user's, a list of patterns for each level */
};

struct sbx_assessment {
    enum sbx_risk risk;
    json_t *reasons;  /* [{rule, level, text}], the gravest first */
    json_t *programs; /* that it names, wrappers and shells too */
};

#define SBX_AUTO_ASSESSMENT SBX_AUTO(sbx_assessment_free)
void sbx_assessment_free(struct sbx_assessment *assessment);

/* `request` is the guest's for exec or launch. */
struct sbx_assessment sbx_assess(const struct sbx_scene *scene, const json_t *request);
