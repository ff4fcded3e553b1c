/* Windows has no overlays, so only the first two are ever asked. */
#include "workspace/store.h"

void sbx_find_overlay_obstacle(const char *lower, const char *home, const char *store,
                               struct sbx_buf *why)
{
    (void)lower, (void)home, (void)store;
    sbx_buf_add_text(why, "Windows has none");
}

bool sbx_is_opaque(const struct sbx_folder *upper)
{
    (void)upper;
    return false;
}

int sbx_overlay_note(struct sbx_visit *visit, uint64_t began)
{
    (void)began;
    return sbx_fail(visit->err, SBX_UNSUPPORTED, "an overlay needs a Linux host");
}

void sbx_overlay_uncover(struct sbx_visit *visit)
{
    (void)visit;
}
