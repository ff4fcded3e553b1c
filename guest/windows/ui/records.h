/* Reads what sbx-hook.dll wrote down. The app shares that memory, and can change it at any time. */
#pragma once

#include "base/buf.h"
#include "hook/exchange.h"

/* A copy of one record and its texts. Starts zeroed. */
struct record_copy {
    struct hook_record record;
    /* In UTF-16, with \n for \r\n. Only the value can be NULL, unless the window is foreign. */
    uint16_t *name;
    uint16_t *id;
    uint16_t *value;
};

#define AUTO_RECORD_COPY SBX_AUTO(record_copy_free)
void record_copy_free(struct record_copy *copy);

/* False if no whole record comes next. Its type, state and depth are made ones that a hook can
 * give. */
bool record_read(struct sbx_reader *reader, struct record_copy *out);
