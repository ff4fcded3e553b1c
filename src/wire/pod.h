/* How a supervisor reaches the guest in a pod.
 *
 * `sbx-guest pod HASH` is the pod's first process. `kubectl exec … sbx-guest attach` hands it its
 * standard input and output, on which come a key whose SHA-256 is HASH, a name for the connection,
 * and then a link (wire/posix/link.h). A name that it has just had resumes that connection; another
 * one replaces it. The connection has calls of its own (guest/linux/pod_methods.c), and one of them
 * carries the usual channel. */
#pragma once

#define SBX_POD_GUEST_FOLDER "/run/sbx"
#define SBX_POD_GUEST "/run/sbx/sbx-guest"
#define SBX_POD_HOME "/home/user"

enum {
    SBX_POD_KEY_SIZE = 32,
    SBX_POD_NAME_SIZE = 16,
    SBX_POD_MOST_SOCKETS = 3, /* of one call */
    /* A guest that has had no supervisor for this long exits. */
    SBX_POD_LEASE_MS = 180000,

    /* `sbx-guest witness` accepts connections on these, to show what a NetworkPolicy lets by. */
    SBX_WITNESS_ALLOWED_PORT = 7001,
    SBX_WITNESS_DENIED_PORT = 7002,
};

/* In a Wine image: what `sbx runtime prefix --json` printed when it was built. */
#define SBX_POD_WINE_DESCRIPTION "/etc/sbx-wine.json"

/* The sockets of a `desktop` call. The log is first, so that the call lasts until its last line. */
enum {
    SBX_POD_DESKTOP_LOG,
    SBX_POD_DESKTOP_CHANNEL,
    SBX_POD_DESKTOP_INIT,
    SBX_POD_DESKTOP_SOCKETS
};
