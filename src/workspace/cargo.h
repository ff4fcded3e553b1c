/* What survey.c finds, for send.c. */
#pragma once

#include "workspace/carried.h"
#include "workspace/store.h"

struct sbx_cargo {
    json_t *record;         /* workspace.json; NULL without a workspace */
    struct sbx_names paths; /* a folder comes before what it holds */
    json_t *injected;       /* [{from, to}], where `to` is relative if it lies in the workspace */
    const struct sbx_cancel *cancel;
};

/* In the store of a carried workspace. The second is there until the guest's changes are whole. */
#define SBX_CARRIED_MARK "carried"
#define SBX_INCOMING_FOLDER "incoming"

/* With both of those, and no files. */
int sbx_carried_make_store(const json_t *record, const char *run, struct sbx_workspace **out,
                           struct sbx_error *err);
