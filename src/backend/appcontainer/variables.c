/* A sandbox's environment: what Windows programs cannot do without, and none of the user's own. */
#include "backend/appcontainer/plan.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"

static const char *const harmless[] = {
    "ALLUSERSPROFILE",
    "CommonProgramFiles",
    "CommonProgramFiles(x86)",
    "CommonProgramW6432",
    "ComSpec",
    "NO_COLOR",
    "NUMBER_OF_PROCESSORS",
    "OS",
    "PROCESSOR_ARCHITECTURE",
    "ProgramData",
    "ProgramFiles",
    "ProgramFiles(x86)",
    "ProgramW6432",
    "SystemDrive",
    "SystemRoot",
    "TZ",
    "windir",
};

/* Each is a folder, made before the sandbox starts. */
static const char *const in_home[][2] = {
    {"USERPROFILE", ""},
    {"HOME", ""},
    {"APPDATA", "AppData/Roaming"},
    {"LOCALAPPDATA", "AppData/Local"},
    {"TEMP", "Temp"},
    {"TMP", "Temp"},
};

static void set_variable(struct sbx_container_plan *plan, const char *name, const char *value)
{
    plan->failed |=
        !value || json_object_set_new(plan->variables, name, sbx_json_from_text(value)) < 0;
}

void sbx_plan_pass_variable(struct sbx_container_plan *plan, const char *name)
{
    SBX_AUTO_FREE char *value = sbx_environment(name);
    if (value)
        set_variable(plan, name, value);
}

void sbx_plan_variables(struct sbx_container_plan *plan, const json_t *policy)
{
    for (size_t i = 0; i < SBX_COUNT(harmless); i++)
        sbx_plan_pass_variable(plan, harmless[i]);
    for (size_t i = 0; i < SBX_COUNT(in_home); i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(plan->home, in_home[i][1]);
        set_variable(plan, in_home[i][0], path);
        json_array_append_new(plan->folders, sbx_json_from_text(path));
    }
    set_variable(plan, "USERNAME", "user");
    set_variable(plan, "PATHEXT", ".COM;.EXE;.BAT;.CMD");
    set_variable(plan, "GIT_OPTIONAL_LOCKS", "0");
    /* The guest sets them in this order, so that the user's Path replaces our PATH. */
    json_object_update(plan->variables, json_object_get(policy, "env"));
    json_object_update(plan->variables, json_object_get(policy, "secrets"));
}
