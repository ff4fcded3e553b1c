/* Parameters that several operations take. */
#include "ops/table.h"
#include "policy/presets.h"

const struct sbx_param sbx_param_sandbox = {"sandbox", "ID|NAME",
                                            "Which sandbox; not needed while only one is running",
                                            .audience = SBX_FOR_AGENTS};
const struct sbx_param sbx_param_backend = {"backend",
                                            "NAME",
                                            "The kind of machine (also --provider)",
                                            {SBX_CHOICE, sbx_backend_choices},
                                            .audience = SBX_FOR_AGENTS,
                                            .other_name = "provider"};
const struct sbx_param sbx_param_args = {
    "args", "TEXT", "The program's arguments, as one Windows command-line tail",
    .traits = SBX_MAY_BE_EMPTY, .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_no_debugger = {
    "no_debugger",
    NULL,
    "For a program that minds a debugger; its crashes then have no location",
    {SBX_BOOL},
    .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_window = {"window", "TITLE",
                                           "The window with this title, or with this in its title",
                                           .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_pid = {"pid",
                                        "PID",
                                        "This process's windows",
                                        {SBX_INTEGER, .least = 1, .most = UINT32_MAX},
                                        .audience = SBX_FOR_ALL};

const struct sbx_param sbx_param_network = {"network",
                                            "MODE",
                                            "Network access; on unless the settings say otherwise",
                                            {SBX_CHOICE, sbx_network_choices},
                                            .audience = SBX_FOR_AGENTS};
const struct sbx_param sbx_param_offline = {
    "offline", NULL, "Turn the network off", {SBX_BOOL}, .audience = SBX_FOR_AGENTS};
const struct sbx_param sbx_param_allow = {
    "allow", "HOST[:PORT]", "A host to reach, or *.DOMAIN; a private address must be listed too",
    .traits = SBX_REPEATED};
const struct sbx_param sbx_param_block = {"block", "HOST[:PORT]", "A host to refuse, or *.DOMAIN",
                                          .traits = SBX_REPEATED};
const struct sbx_param sbx_param_publish = {
    "publish", "PORT[:HOST_PORT]", "Make a port reachable on the host's loopback",
    .traits = SBX_REPEATED | SBX_OR_NUMBER, .audience = SBX_FOR_MCP};
const struct sbx_param sbx_param_memory = {
    "memory",
    "MB",
    "Limit its memory to this many MB; an error where that cannot be enforced",
    {SBX_INTEGER, SBX_MEMORY_MIB_RANGE},
    .audience = SBX_FOR_AGENTS,
    .other_name = "memoryMB"};
const struct sbx_param sbx_param_no_gpu = {"no_gpu",
                                           NULL,
                                           "No OpenGL or Direct3D; lighter and a little faster",
                                           {SBX_BOOL},
                                           .audience = SBX_FOR_AGENTS};
const struct sbx_param sbx_param_minimized = {"minimized",
                                              NULL,
                                              "Keep its desktop out of sight, as Wine's always is",
                                              {SBX_BOOL},
                                              .audience = SBX_FOR_AGENTS};
const struct sbx_param sbx_param_queue = {"queue",
                                          NULL,
                                          "Wait for a turn on a backend that runs one at a time",
                                          {SBX_BOOL},
                                          .audience = SBX_FOR_AGENTS};

/* Without help of their own: `sbx help settings` describes them. */
const struct sbx_param sbx_params_windows_sandbox[] = {
    {"windows_sandbox_workdir"},
    {"windows_sandbox_temp_root"},
    {"windows_sandbox_memory_mb", .type = {SBX_INTEGER, SBX_MEMORY_MIB_RANGE}},
    {"windows_sandbox_networking", .type = {SBX_CHOICE, sbx_switch_choices}},
    {"windows_sandbox_vgpu", .type = {SBX_CHOICE, sbx_switch_choices}},
    {"windows_sandbox_clipboard", .type = {SBX_CHOICE, sbx_switch_choices}},
    {"windows_sandbox_protected_client", .type = {SBX_CHOICE, sbx_switch_choices}},
    {"windows_sandbox_audio_input", .type = {SBX_CHOICE, sbx_switch_choices}},
    {"windows_sandbox_video_input", .type = {SBX_CHOICE, sbx_switch_choices}},
    {"windows_sandbox_printer_redirection", .type = {SBX_CHOICE, sbx_switch_choices}},
    {"windows_sandbox_minimized", .type = {SBX_BOOL}},
    {"windows_sandbox_boot_timeout", .type = {SBX_DURATION}},
};
