/* OCI images, unpacked in the cache:
 *
 *   images/ACCESS/DIGEST/root/        the files, all of them the jail's user's
 *                        image.json   what its configuration says
 *                        holders/     each file names a path; while that exists, gc keeps the image
 *                 DIGEST.use          locked by each sandbox that stands on it
 *                 names/              the digest that each name last had
 *
 * ACCESS is that of policy/image.h, so knowing a private image's digest does not give it to a
 * caller who could not have pulled it. */
#pragma once

#include "backend/backend.h"
#include "base/fs.h"

/* Starts zeroed. */
struct sbx_image {
    char *root;
    json_t *facts; /* env{}, workdir, uid, gid */
    struct sbx_file_lock *in_use;
};

/* That of the spec's policy, which gets its digest: what starts from that policy later has the same
 * image, and asks no registry. */
int sbx_image_open(const struct sbx_boot *boot, struct sbx_image *image, struct sbx_error *err);
void sbx_image_close(struct sbx_image *image);

/* Keeps the image of such a policy in the cache for as long as the path `holder` exists. */
int sbx_image_hold(const char *cache, const json_t *chosen, const char *holder,
                   struct sbx_error *err);
int sbx_image_prune(const char *cache, json_t *removed, struct sbx_error *err);
void sbx_image_diagnose(json_t *checks);
