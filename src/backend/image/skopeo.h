/* Runs skopeo with the rights that an image's `access` gives. */
#pragma once

#include "backend/image/steps.h"

/* Folders are named through descriptors, because skopeo ends a path at its first colon. */
#define SBX_SKOPEO_DRAFT "/proc/self/fd/3"
#define SBX_SKOPEO_LAYOUT "/proc/self/fd/4"

/* `words` follow the program's name and end with NULL. `draft` may be NULL, and `output`, the
 * descriptor for its standard output, -1. */
int sbx_run_skopeo(struct sbx_image_step *step, const char *const *words, const char *draft,
                   int output, struct sbx_error *err);
/* The path by which those words name the draft. */
const char *sbx_skopeo_draft(const json_t *chosen);
