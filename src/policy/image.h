/* Which OCI image a sandbox starts from, and with whose rights it is fetched. In a policy:
 *
 *   name         as it is shown: "docker.io/library/node:22", "oci:/srv/layout:v1"
 *   repository   the name without its tag or digest, for an image in a registry
 *   layout       or else the resolved folder of an OCI layout
 *   tag          may be absent
 *   digest       if the name has one; a sandbox's own policy gets it when the image is found
 *   is_local     the registry is on this machine's loopback, where it needs no TLS
 *   access       user: with the user's logins; anonymous: without; public: anonymous, and from
 *                public addresses only */
#pragma once

#include "policy/config.h"

#define SBX_LAYOUT_PREFIX "oci:"
#define SBX_DIGEST_PREFIX "sha256:"

struct sbx_image_request {
    const struct sbx_config *config;
    const char *text; /* [REGISTRY/]NAME[:TAG][@DIGEST], or oci:PATH[:TAG] */
    bool is_user;
    bool is_remote;
    const char *base_folder; /* for a relative path; NULL for the current one */
    const json_t *roots;     /* see roots.h */
};

int sbx_image_choose(const struct sbx_image_request *request, json_t **out, struct sbx_error *err);

/* The first form alone, without `access`. A function of its input. */
int sbx_image_parse(const char *text, json_t **out, struct sbx_error *err);
bool sbx_is_digest(const char *text);
