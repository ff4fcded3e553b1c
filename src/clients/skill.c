/* The skill, for install.h. A copy of what sbx wrote stays beside it, and tells an older sbx's
 * text, which may be replaced, from one that the user changed. */
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/text.h"
#include "clients/file.h"
#include "clients/install.h"

extern const char sbx_skill[]; /* skills/sbx/SKILL.md */

static int write_skill(const char *file, const char *copy, const char *executable,
                       const char **status, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf wanted = {0};
    SBX_AUTO_BUF struct sbx_buf found = {0};
    SBX_AUTO_BUF struct sbx_buf written = {0};
    sbx_buf_printf(&wanted, "%s\nIf `sbx` is not on PATH, it is `%s`.\n", sbx_skill, executable);
    if (sbx_read_user_file(file, &found, err) < 0 || sbx_read_user_file(copy, &written, err) < 0)
        return -1;
    bool is_current = sbx_buf_equal(&found, &wanted);
    if (found.size && !is_current && !sbx_buf_equal(&found, &written)) {
        *status = "kept";
        return 0;
    }
    if ((!is_current && sbx_write_user_file(file, &wanted, err) < 0) ||
        (!sbx_buf_equal(&written, &wanted) && sbx_write_user_file(copy, &wanted, err) < 0))
        return -1;
    *status = is_current ? "unchanged" : found.size ? "updated" : "added";
    return 0;
}

int sbx_install_skill(const struct sbx_client *client, const char *executable, json_t *reports,
                      struct sbx_error *err)
{
    SBX_AUTO_FREE char *skills = sbx_client_path(client->skills);
    SBX_AUTO_FREE char *file = sbx_path_join(skills, "sbx/SKILL.md");
    SBX_AUTO_FREE char *copy = sbx_path_join(skills, "sbx/.installed");
    if (!file || !copy)
        return sbx_fail(err, SBX_NOT_FOUND, "this user has no home folder");
    for (size_t i = 0; i < json_array_size(reports); i++)
        if (sbx_equal(sbx_json_string(json_array_get(reports, i), "file"), file))
            return 0;

    const char *status = "failed";
    struct sbx_error problem;
    bool failed = write_skill(file, copy, executable, &status, &problem) < 0;
    json_t *report = json_pack("{s:o, s:s, s:o*}", "file", sbx_json_from_text(file), "status",
                               status, "error", failed ? sbx_error_to_json(&problem) : NULL);
    return json_array_append_new(reports, report) < 0 ? sbx_fail_memory(err) : 0;
}
