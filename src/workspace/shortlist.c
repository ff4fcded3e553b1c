#include "workspace/shortlist.h"

enum {
    MOST_NAMED = 8
};

void sbx_shortlist_free(struct sbx_shortlist *list)
{
    sbx_buf_free(&list->text);
}

void sbx_shortlist_add(struct sbx_shortlist *list, const char *path)
{
    if (++list->count <= MOST_NAMED)
        sbx_buf_printf(&list->text, "%s%.300s", list->count > 1 ? ", " : "", path);
}

const char *sbx_shortlist_finish(struct sbx_shortlist *list)
{
    if (list->count > MOST_NAMED)
        sbx_buf_printf(&list->text, " and %zu more", list->count - MOST_NAMED);
    return sbx_buf_text(&list->text);
}
