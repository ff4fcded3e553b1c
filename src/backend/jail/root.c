#include "backend/jail/root.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"

void sbx_root_free(struct sbx_root *root)
{
    for (size_t i = 0; i < root->count; i++) {
        free((char *)root->places[i].target);
        free((char *)root->places[i].source);
        free((char *)root->places[i].upper);
        free((char *)root->places[i].work);
    }
    free(root->places);
    *root = (struct sbx_root){0};
}

static bool hides(const struct sbx_place *place)
{
    return place->kind == SBX_PLACE_EMPTY || place->kind == SBX_PLACE_DENIED;
}

static bool comes_before(const struct sbx_place *a, const struct sbx_place *b)
{
    return hides(a) != hides(b) ? hides(b) : strcmp(a->target, b->target) < 0;
}

static const char *keep(struct sbx_root *root, const char *text)
{
    char *copy = sbx_copy(text);
    root->failed |= text && !copy;
    return copy;
}

void sbx_root_add(struct sbx_root *root, struct sbx_place place)
{
    root->failed |= !place.target;
    struct sbx_place *places =
        root->failed ? NULL : realloc(root->places, (root->count + 1) * sizeof *places);
    if (!places) {
        root->failed = true;
        return;
    }
    root->places = places;
    size_t at = root->count++;
    for (; at > 0 && comes_before(&place, &places[at - 1]); at--)
        places[at] = places[at - 1];
    places[at] = (struct sbx_place){
        .kind = place.kind,
        .target = keep(root, place.target),
        .source = keep(root, place.source ? place.source : place.target),
        .traits = place.traits,
        .upper = keep(root, place.upper),
        .work = keep(root, place.work),
        .layers = place.layers,
    };
}

const struct sbx_place *sbx_root_find(const struct sbx_root *root, const char *path)
{
    for (size_t i = root->count; path && !root->failed && i-- > 0;) {
        const struct sbx_place *place = &root->places[i];
        if (place->kind != SBX_PLACE_LINK && sbx_path_within(path, place->target))
            return place;
    }
    return NULL;
}

bool sbx_root_shows(const struct sbx_root *root, const char *path)
{
    const struct sbx_place *place = sbx_root_find(root, path);
    return place && place->kind >= SBX_PLACE_SYSTEM && place->kind <= SBX_PLACE_OVERLAY;
}
