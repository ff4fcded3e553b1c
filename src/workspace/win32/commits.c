/* Commits do not come back on Windows, which has no shell for the git that must run confined. So
 * nothing needs to keep the sandbox's repository fit for them either. */
#include "workspace/commits.h"

static int refuse(struct sbx_error *err)
{
    sbx_fail(err, SBX_UNSUPPORTED, "nothing was applied: on Windows, commits cannot come back");
    return sbx_hint(err, "`sbx apply .` takes the files without the commits");
}

int sbx_bundle_commits(const struct sbx_workspace_store *store, const json_t *commits,
                       const struct sbx_apply_request *request, struct sbx_error *err)
{
    (void)store, (void)commits, (void)request;
    return refuse(err);
}

int sbx_import_commits(const struct sbx_workspace_store *store, const json_t *commits,
                       struct sbx_error *err)
{
    (void)store, (void)commits;
    return refuse(err);
}

int sbx_make_masks(const struct sbx_workspace_store *store, const struct sbx_cancel *cancel,
                   struct sbx_error *err)
{
    (void)store, (void)cancel, (void)err;
    return 0;
}

int sbx_checkout_note(struct sbx_workspace_store *store, struct sbx_error *err)
{
    (void)store, (void)err;
    return 0;
}

int sbx_checkout_pin(struct sbx_workspace_store *store, struct sbx_error *err)
{
    (void)store, (void)err;
    return 0;
}

int sbx_checkout_mask(struct sbx_workspace_store *store, struct sbx_error *err)
{
    (void)store, (void)err;
    return 0;
}
