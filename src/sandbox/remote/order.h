/* What a client asks a server to boot: {command, arguments, limits}.
 *
 * `arguments` are those of `start` or `create`, with the client's presets and settings worked in
 * and no path of the client's. `limits` are what no argument says, and only ever tighten:
 *
 *   traced              what its programs do is to be recorded
 *   workspace           true if one will be carried in
 *   allow[], block[]    the client's lists of hosts
 *   settings{}          those under windows_sandbox that a repository could set
 *   secrets{}           the client's own, with their values
 *   no_mirror           mirror_env is none
 *   gate{}              the client's patterns of high and critical risk
 *
 * A server refuses a limit that it does not know. */
#pragma once

#include "policy/network.h"
#include "sandbox/context.h"

/* Where a workspace is carried to, unless a setting names the working folder. */
#define SBX_DESKTOP_WORKSPACE "C:\\workspace"

/* Gives a plan: {order, policy, from}. `policy` is NULL for a desktop sandbox. `network` is NULL to
 * leave it to the server. Refuses what would be lost on the way. */
int sbx_plan_order(const struct sbx_config *config, const json_t *options, json_t *policy,
                   const char *network, const json_t *traffic, json_t **out, struct sbx_error *err);
