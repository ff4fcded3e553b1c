/* A pod's sockets, for a supervisor that cannot enter its network. */
#pragma once

#include "common/method.h"

/* Opens the proxy's port on the loopback, once. Gives {port}. */
guest_method pod_listen;
/* Waits for a connection to it, sends an event, and carries it. */
guest_method pod_accept;
/* Connects to {port} of the loopback, sends an event, and carries that. */
guest_method pod_dial;
/* Gives {ports[]} that listen there. */
guest_method pod_ports;
/* Tries both ports of the witness at {address}. Gives whether each connected: {allowed, denied}. */
guest_method pod_try_witness;
