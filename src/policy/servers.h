/* The servers that the user has named, and the one to work through.
 *
 * They are kept apart from config.yaml, which people share, in a folder that only the user can
 * enter: {schema, default, servers{NAME: {url, token, ca_file}}}. */
#pragma once

#include "http/url.h"
#include "policy/config.h"

/* In place of a server's name: this machine. */
#define SBX_NO_SERVER "local"

struct sbx_remote {
    struct sbx_url url;
    char address[sizeof(struct sbx_url)]; /* the URL in one spelling */
    char token[1024];                     /* or empty */
    char ca_file[1024];                   /* likewise */
};

static inline bool sbx_is_remote(const struct sbx_config *config)
{
    return config->values[SBX_SET_URL];
}

/* Sets the server, a URL or a name, as --server does. */
void sbx_choose_server(struct sbx_config *config, const char *server);
/* If no setting names a server, sets the user's default one. */
int sbx_choose_default_server(struct sbx_config *config, struct sbx_error *err);
/* The one that is set. */
int sbx_remote_resolve(const struct sbx_config *config, struct sbx_remote *out,
                       struct sbx_error *err);
/* From {url, token, ca_file}. */
int sbx_remote_from_json(const json_t *entry, struct sbx_remote *out, struct sbx_error *err);

int sbx_servers_read(json_t **out, struct sbx_error *err);
/* Has `edit` change the list, while no other process does. */
int sbx_servers_change(int (*edit)(json_t *list, const void *context, struct sbx_error *err),
                       const void *context, struct sbx_error *err);
