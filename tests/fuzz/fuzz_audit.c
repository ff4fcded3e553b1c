/* Any bytes as the audit log of a supervisor that was killed. What is left of it is whole lines,
 * and those who read it onward or from its end find the entries that a reader of all of it does. */
#include "unit/support.h"

#include <assert.h>

#include "base/fs.h"
#include "base/path.h"
#include "sandbox/audit.h"
#include "sandbox/remains.h"
#include "view/actions.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    void *run = NULL;
    int status = make_scratch_folder(&run);
    assert(status == 0);
    write_bytes(run, SBX_AUDIT_FILE, data, size);
    SBX_AUTO_FREE char *path = sbx_path_join(run, SBX_AUDIT_FILE);
    json_decref(sbx_view_last_events(path));
    sbx_clear_remains(run);

    SBX_AUTO_BUF struct sbx_buf left = {0};
    SBX_AUTO_JSON json_t *all = NULL;
    SBX_AUTO_JSON json_t *onward = NULL;
    SBX_AUTO_JSON json_t *last = sbx_view_last_events(path);
    size_t position = 0;
    status = sbx_read_file(path, size + 1, &left, NULL) | sbx_audit_read(run, NULL, &all, NULL) |
             sbx_audit_read_on(run, &position, SIZE_MAX, &onward, NULL);
    assert(status == 0 && (!left.size || left.data[left.size - 1] == '\n'));
    assert(!size || !memchr(data + left.size, '\n', size - left.size));
    for (size_t i = 0; i < json_array_size(all); i++)
        assert(sbx_json_holds(onward, json_array_get(all, i)));
    for (size_t i = 0; i < json_array_size(last); i++)
        assert(sbx_json_holds(all, json_array_get(last, i)));
    return remove_scratch_folder(&run);
}
