/* Forks, and sandboxes made with a parent. A child's record names its `parent`. */
#pragma once

#include "base/fs.h"
#include "sandbox/session.h"

/* A boot request for a child of this sandbox: the parent's own, as far as these options of `sbx
 * create` tighten it. SBX_DENIED if they would loosen it. On a server it is refused unless there is
 * room for the options' `count` of them. Starts nothing. */
int sbx_plan_child(const struct sbx_context *context, struct sbx_session *parent,
                   const json_t *options, json_t **out, struct sbx_error *err);

/* Ends the sandbox's processes and gives its files as an origin. The sandbox is then starting
 * again, and sbx_call_finish() on `call` waits for that. */
int sbx_session_seal(struct sbx_session *session, struct sbx_call **call, json_t **origin,
                     struct sbx_error *err);

/* The ids of its children, running or ended, oldest first. */
int sbx_list_children(const char *home, const char *id, struct sbx_names *children,
                      struct sbx_error *err);
