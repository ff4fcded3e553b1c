#include "flow/push.h"

#include "base/path.h"
#include "base/text.h"
#include "base/winpath.h"

void sbx_payload_free(struct sbx_payload *payload)
{
    sbx_tree_free(&payload->tree);
    free(SBX_TAKE(payload->name));
}

int sbx_payload_scan(const char *host_path, struct sbx_payload *payload, struct sbx_error *err)
{
    if (sbx_tree_scan(host_path, &payload->tree, err) < 0)
        return -1;
    /* The name that the user gave, unless that is "." or the like. */
    const char *name = sbx_path_name(host_path);
    if (sbx_file_name_problem(name))
        name = sbx_path_name(payload->tree.root);
    if (sbx_file_name_problem(name)) {
        sbx_fail(err, SBX_INVALID_REQUEST, "cannot copy %s: the name %s", host_path,
                 sbx_file_name_problem(name));
        return sbx_hint(err, "rename it to something that Windows allows");
    }
    return (payload->name = sbx_copy(name)) ? 0 : sbx_fail_memory(err);
}

int sbx_push(struct sbx_session *session, const struct sbx_payload *payload, const char *guest_path,
             json_t **result, struct sbx_error *err)
{
    const char *usual = session->backend->takes_policy ? "./" : SBX_APPS_FOLDER "\\";
    SBX_AUTO_FREE char *path = session->backend->is_posix
                                   ? sbx_copy(guest_path ? guest_path : usual)
                                   : sbx_winpath_join("", guest_path ? guest_path : usual);
    json_t *params = json_pack("{s:s?, s:s, s:b}", "path", path, "name", payload->name, "is_folder",
                               payload->tree.entries[0].is_folder);
    sbx_json_set_int(params, "entries", (int64_t)payload->tree.count); /* for our patience */
    for (size_t i = 0; session->backend->is_posix && i < payload->tree.count; i++)
        if (payload->tree.entries[i].is_executable)
            sbx_json_append(params, "executables", json_string(payload->tree.entries[i].path));
    SBX_AUTO_CALL struct sbx_call *call = NULL;
    if (sbx_session_transfer(session, "push", params, &call, err) < 0)
        return -1;
    struct sbx_call_stream to = sbx_call_as_stream(call);
    return sbx_tree_send(&payload->tree, &to.stream, err) < 0 ? -1
                                                              : sbx_call_finish(call, result, err);
}
