/* git's settings and ignore files, and the kernel's tables of control groups. The input is two
 * texts with a NUL between them. */
#include "unit/support.h"

#include <assert.h>

#include "backend/jail/cgroup.h"
#include "base/text.h"
#include "policy/git_settings.h"
#include "workspace/guarded.h"

static char *copy_nothing(void *context, const char *path, bool is_settings)
{
    (void)context, (void)path, (void)is_settings;
    return NULL;
}

/* What the filter writes, it would let through unchanged. */
static void check_settings(const char *text)
{
    SBX_AUTO_BUF struct sbx_buf once = {0};
    SBX_AUTO_BUF struct sbx_buf twice = {0};
    sbx_filter_git_settings(text, copy_nothing, NULL, &once);
    sbx_filter_git_settings(sbx_buf_text(&once), copy_nothing, NULL, &twice);
    assert(sbx_equal(sbx_buf_text(&once), sbx_buf_text(&twice)));
}

static void check_ignores(const char *first, const char *second)
{
    SBX_AUTO_BUF struct sbx_buf before = {0};
    SBX_AUTO_BUF struct sbx_buf after = {0};
    sbx_buf_add_text(&before, first);
    sbx_buf_add_text(&after, second);
    assert(sbx_ignores_no_less(&before, &before));
    assert(!sbx_ignores_no_less(&before, &after) || strchr(first, '!') || !strchr(second, '!'));
    assert(!sbx_guarded_as(first) || sbx_link_guarded_as(first));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add(&text, data, size);
    sbx_buf_add_char(&text, '\0');
    const char *second = text.data + strlen(text.data) + 1;
    check_settings(text.data);
    check_ignores(text.data, second);
    free(sbx_cgroup_locate(text.data, second, "pids", &(int){0}));
    return 0;
}
