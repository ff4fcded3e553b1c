/* Sessions whose supervisor is behind a server. sandbox/session.h comes here when one is set. */
#pragma once

#include "sandbox/session.h"

/* `selector` is an id or a name; NULL means the only running one. */
int sbx_remote_session_open(const struct sbx_context *context, const char *selector,
                            struct sbx_session **out, struct sbx_error *err);
/* The sandbox ends with the session's connection, unless it is kept. */
int sbx_remote_session_boot(const struct sbx_context *context, const json_t *plan,
                            struct sbx_session **out, struct sbx_error *err);

/* Puts into a status from the server what only this side can know. */
void sbx_remote_amend_status(const struct sbx_session *session, json_t *status);
/* When the sandbox has been kept, or has ended: brings its audit log here. */
void sbx_remote_settle(const struct sbx_session *session, bool has_ended);

/* Every backend of the server's, as {backends[], desktop, process}: sandbox/remote/traits.h */
int sbx_remote_list_backends(const struct sbx_context *context, json_t **out,
                             struct sbx_error *err);
/* NULL means its default for apps. */
int sbx_remote_find_backend(const struct sbx_context *context, const char *name,
                            const struct sbx_backend **out, struct sbx_error *err);
