/* A pod of the Wine image. */
#pragma once

#include "common/method.h"

/* Gives what the image says of its Wine, if anything, and `has_powershell` if the file {powershell}
 * is there. */
guest_method pod_describe_wine;
/* Starts sbx-wine-init as {argv, env, cwd}, sends an event, and carries its sockets (wire/pod.h).
 */
guest_method pod_desktop;
