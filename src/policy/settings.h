/* Every setting, declared once. */
#pragma once

#include "policy/value.h"

enum sbx_setting_id {
    SBX_SET_HOME,
    SBX_SET_CACHE,
    SBX_SET_ALLOWED_ROOTS,
    SBX_SET_IDLE_MINUTES,
    SBX_SET_KEEP_ON_EXIT,
    SBX_SET_MCP_WAIT,
    SBX_SET_KEEP_RUNS_DAYS,
    SBX_SET_KEEP_RUNS,
    SBX_SET_PRUNE_EVERY,
    SBX_SET_DESKTOP_BACKEND,
    SBX_SET_PROCESS_BACKEND,
    SBX_SET_NETWORK,
    SBX_SET_ALLOW,
    SBX_SET_BLOCK,
    SBX_SET_AGENT_PORTS,
    SBX_SET_DEFAULT_PRESETS,
    SBX_SET_DENY,
    SBX_SET_TRUSTED_REGISTRIES,
    SBX_SET_RISK_LOW, /* these four in the order of enum sbx_risk */
    SBX_SET_RISK_MEDIUM,
    SBX_SET_RISK_HIGH,
    SBX_SET_RISK_CRITICAL,
    SBX_SET_APPROVAL_TIMEOUT,
    SBX_SET_SERVED_BACKENDS,
    SBX_SET_MICROVM_WHEN,
    SBX_SET_MACHINE_LABELS,
    SBX_SET_REGION,
    SBX_SET_KUBERNETES_CONTEXT,
    SBX_SET_KUBERNETES_NAMESPACE,
    SBX_SET_KUBERNETES_IMAGE,
    SBX_SET_KUBERNETES_WINE_IMAGE,
    SBX_SET_KUBERNETES_MICROVM_CLASS,
    SBX_SET_KUBERNETES_BOOT_TIMEOUT,
    SBX_SET_URL,
    SBX_SET_TOKEN,
    SBX_SET_CA_FILE,
    SBX_SET_TOOLS_DIR,
    SBX_SET_WSB,
    SBX_SET_DEBUG,
    SBX_SET_DEBUG_JSON,
    SBX_SET_WORKDIR, /* from here on: the windows_sandbox section, which are also flags */
    SBX_SET_NETWORKING,
    SBX_SET_VGPU,
    SBX_SET_TEMP_ROOT,
    SBX_SET_MEMORY_MB,
    SBX_SET_CLIPBOARD,
    SBX_SET_PROTECTED_CLIENT,
    SBX_SET_AUDIO_INPUT,
    SBX_SET_VIDEO_INPUT,
    SBX_SET_PRINTER_REDIRECTION,
    SBX_SET_MINIMIZED,
    SBX_SET_BOOT_TIMEOUT,
    SBX_SETTINGS,
};

enum sbx_setting_shape {
    SBX_PLAIN_VALUE,
    SBX_HOST_PATH,  /* made absolute; ~ is the home folder */
    SBX_HOST_PATHS, /* a list, or one string with semicolons */
    SBX_WORDS,      /* likewise, taken as they are */
};

struct sbx_setting {
    const char *key; /* in config.yaml; SBX_ and this in capitals is its variable */
    const char *help;
    struct sbx_type type;
    const char *fallback;
    const char *other_variable;
    enum sbx_setting_shape shape;
    const char *tightest; /* of a switch: the value that even a repository may set */
};

extern const struct sbx_setting sbx_settings[SBX_SETTINGS];
/* enable, disable, default */
extern const struct sbx_choice sbx_switch_choices[];

/* "SBX_WINDOWS_SANDBOX_VGPU" */
char *sbx_setting_variable(const struct sbx_setting *setting);

struct sbx_option_name {
    char text[64];
};
/* "windows_sandbox_vgpu": the option that overrides a setting of that section. */
struct sbx_option_name sbx_setting_option(const struct sbx_setting *setting);
