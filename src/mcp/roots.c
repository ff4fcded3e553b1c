#include "mcp/roots.h"

#include <ctype.h>
#include <string.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"

enum {
    ANSWER_TIMEOUT_MS = 10000
};

char *sbx_mcp_path_from_uri(const char *uri)
{
    static const char *const prefixes[] = {"file://localhost/", "file:///"};
    const char *rest = NULL;
    for (size_t i = 0; uri && i < SBX_COUNT(prefixes); i++)
        if (sbx_starts_with_any_case(uri, prefixes[i]))
            rest = uri + strlen(prefixes[i]) - 1;
    if (!rest)
        return NULL;

    SBX_AUTO_BUF struct sbx_buf path = {0};
    for (; *rest; rest++) {
        bool escaped = *rest == '%' && isxdigit((uint8_t)rest[1]) && isxdigit((uint8_t)rest[2]);
        sbx_buf_add_char(&path,
                         (char)(escaped ? strtol((char[]){rest[1], rest[2], 0}, NULL, 16) : *rest));
        rest += escaped ? 2 : 0;
    }
    if (!path.data || path.failed || strlen(path.data) != path.size)
        return NULL;
    /* Windows' come as /C:/folder. */
    return sbx_copy(path.data + (path.data[1] != '/' && sbx_path_is_absolute(path.data + 1)));
}

/* An editor with nothing open starts its servers in the home folder or at the root. Nobody chose
 * that, and it would open every key and token to the agent. */
static void add_unless_too_wide(json_t *roots, const char *path)
{
    SBX_AUTO_FREE char *given_home = sbx_known_folder(SBX_FOLDER_HOME);
    SBX_AUTO_FREE char *home = NULL;
    SBX_AUTO_FREE char *folder = NULL;
    if (!path || sbx_path_resolve(path, &folder, NULL) < 0)
        return;
    SBX_AUTO_FREE char *parent = sbx_path_parent(folder);
    bool holds_home = given_home && sbx_path_resolve(given_home, &home, NULL) == 0 &&
                      sbx_path_within(home, folder);
    if (parent && !sbx_equal(parent, folder) && !holds_home)
        json_array_append_new(roots, json_string(folder));
}

static void ask(struct sbx_mcp *self)
{
    sbx_lock(&self->mutex);
    bool is_needed = !self->roots.current;
    if (is_needed) {
        json_decref(SBX_TAKE(self->roots.answer));
        self->roots.current = true;
        self->roots.asked++;
    }
    json_int_t id = self->roots.asked;
    sbx_unlock(&self->mutex);
    if (is_needed)
        sbx_mcp_send(
            self, json_pack("{s:s, s:I, s:s}", "jsonrpc", "2.0", "id", id, "method", "roots/list"));
}

/* A client that does not answer counts as having no roots, until it does. */
static json_t *await_answer(struct sbx_mcp *self)
{
    int64_t deadline = sbx_deadline_in(ANSWER_TIMEOUT_MS);
    SBX_LOCKED(&self->mutex);
    while (!self->roots.answer && !self->closing && !self->input_ended &&
           sbx_wait(&self->changed, &self->mutex, deadline))
        continue;
    if (!self->roots.answer)
        self->roots.answer = json_object();
    return json_incref(self->roots.answer);
}

void sbx_mcp_take_roots(struct sbx_mcp *self, const json_t *response)
{
    SBX_LOCKED(&self->mutex);
    if (!self->roots.asked || sbx_json_int(response, "id", 0) != self->roots.asked)
        return;
    json_t *result = json_object_get(response, "result");
    json_decref(self->roots.answer);
    self->roots.answer = result ? json_incref(result) : json_object();
    sbx_wake_all(&self->changed);
}

void sbx_mcp_forget_roots(struct sbx_mcp *self)
{
    SBX_LOCKED(&self->mutex);
    self->roots.current = false;
}

json_t *sbx_mcp_roots_wanted(void)
{
    return json_pack("{s:s, s:{s:{s:s}}}", "resultType", "input_required", "inputRequests", "roots",
                     "method", "roots/list");
}

json_t *sbx_mcp_allowed_roots(const struct sbx_mcp_request *request)
{
    struct sbx_mcp *self = request->server;
    if (self->catalog.is_remote) /* its folders are on another machine, and ours are not its own */
        return json_array();
    if (self->config.values[SBX_SET_ALLOWED_ROOTS])
        return json_incref(self->config.values[SBX_SET_ALLOWED_ROOTS]);

    SBX_AUTO_JSON json_t *answer = NULL;
    if (request->offers_roots && request->stateless) {
        answer = json_incref(
            json_object_get(json_object_get(request->params, "inputResponses"), "roots"));
        if (!answer)
            return NULL;
    } else if (request->offers_roots) {
        ask(self);
        answer = await_answer(self);
    }

    json_t *roots = json_array();
    const json_t *offered = json_object_get(answer, "roots");
    for (size_t i = 0; i < json_array_size(offered); i++) {
        SBX_AUTO_FREE char *path =
            sbx_mcp_path_from_uri(sbx_rpc_name(json_array_get(offered, i), "uri"));
        add_unless_too_wide(roots, path);
    }
    SBX_AUTO_FREE char *launch_folder = json_array_size(offered) ? NULL : sbx_current_folder();
    add_unless_too_wide(roots, launch_folder);
    return roots;
}
