/* Sockets carried by a call, for a machine that shares nothing else with its supervisor. */
#pragma once

#include "wire/call.h"

/* Joins sockets[i] to the call's stream i, in both directions, until the call ends or the first of
 * them has ended both ways. They must block, and stay the caller's. */
void sbx_bridge(struct sbx_call *call, const int *sockets, int count);
