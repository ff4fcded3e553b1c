/* Finds, or makes, the spot in a hollow jail's root where each place goes. No link is followed.
 * Makes only system calls; a failure is false or -1, with errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct sbx_site {
    bool is_for_another; /* then what is made is given to this user: */
    uid_t uid;
    gid_t gid;

    int root;
    dev_t memory;
    uint64_t root_mount;

    /* The folder of the last spot, where the next is likely to be too. */
    struct {
        const char *path; /* its first `length` bytes */
        size_t length;
        int fd;
        int writable; /* the same folder, though the root is read-only */
        uint64_t mount;
        bool is_in_memory;
    } folder;
};

/* `memory` is SBX_HOLLOW_MEMORY. It must be closed even after a failure. */
bool sbx_site_open(struct sbx_site *self, int memory);
void sbx_site_close(struct sbx_site *self);

/* A folder or an empty file, by `mode`. */
bool sbx_site_make(const struct sbx_site *self, int folder, const char *name, mode_t mode);

/* Sets `folder` to the one that holds `target`, which must outlast the site. Returns its name in
 * there, or NULL. The two below do this first. */
const char *sbx_site_approach(struct sbx_site *self, const char *target);
/* Opens the spot as a path. It is made with `mode` if nothing is there. */
int sbx_site_reach(struct sbx_site *self, const char *target, mode_t mode);
/* Opens a new file for writing, if the spot is in the jail's memory and nothing is there. */
int sbx_site_create(struct sbx_site *self, const char *target);
/* Mounts `tree` on the spot, and closes it. Accepts -1. */
bool sbx_site_attach(struct sbx_site *self, int tree, const char *target);

/* Whether the spot just reached is in the jail's memory, with nothing mounted on it. */
bool sbx_site_is_in_memory(const struct sbx_site *self, int spot);
bool sbx_is_folder_fd(int fd);
bool sbx_mount_on(int tree, int spot);
