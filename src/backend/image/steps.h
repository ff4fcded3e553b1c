/* From an image's name to its files: what this folder's files share. */
#pragma once

#include "backend/image/image.h"
#include "backend/jail/log.h"
#include "base/sha256.h"

/* In a draft's folder: the OCI layout that has been pulled, and the image's tag there. */
#define SBX_PULLED_FOLDER "layout"
#define SBX_PULLED_TAG "image"

/* A step that takes a while. */
struct sbx_image_step {
    const struct sbx_boot *boot;
    const json_t *chosen; /* policy/image.h */
    const char *doing;    /* "pulling" */
    int64_t deadline;
};

/* cache.c. Shows progress, and fails if the step has been cancelled, is overdue, or is about to
 * fill the disk. Takes an sbx_image_step. */
int sbx_image_keep_going(void *pointer, struct sbx_error *err);
/* skopeo or umoci. */
int sbx_image_find_tool(const char *name, char **path, struct sbx_error *err);

/* pull.c. Both fail with SBX_NOT_FOUND or SBX_DENIED if the source said no, and otherwise if it
 * gave no answer. */
int sbx_image_ask_digest(struct sbx_image_step step, struct sbx_sha256 *digest,
                         struct sbx_error *err);
int sbx_image_pull(struct sbx_image_step step, const char *draft, struct sbx_error *err);

/* unpack.c: turns the layout in a draft into root/ and image.json. */
int sbx_image_unpack(struct sbx_image_step step, const char *draft, struct sbx_error *err);
