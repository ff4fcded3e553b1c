/* The guest's roles in a pod; see wire/pod.h. Each returns an exit status. */
#pragma once

#include "wire/call.h"

int pod_main(const char *key_hash);
int pod_attach(void);
int pod_witness(void);

/* The calls of a connection to the pod. */
sbx_call_handler pod_dispatch;

/* main.c: the calls of the usual channel. */
sbx_call_handler guest_dispatch;
