/* Any bytes as the kernel's table of TCP sockets: each row is made of whole fields, and a sound one
 * after them is still read. */
#include "unit/support.h"

#include <assert.h>

#include "base/posix/tcp_table.h"
#include "base/text.h"

static const char sound_row[] =
    "\n   7: 0100007F:1F90 0200007F:D431 01 00000000:00000000 00:00000000 00000000  1000        0 "
    "12345 1 0000000000000000 20 4 30 10 -1\n";

static bool check_row(void *ends_with_sound_row, const struct sbx_tcp_row *row)
{
    assert(!strpbrk(row->address, " :") && *row->inode && !strchr(row->inode, ' '));
    *(bool *)ends_with_sound_row = sbx_equal(row->address, "0100007F") && row->port == 8080 &&
                                   row->peer_port == 54321 && row->state == 1 &&
                                   sbx_equal(row->inode, "12345");
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add(&text, data, size);
    sbx_buf_add_text(&text, sound_row);
    FILE *table = fmemopen(text.data, text.size, "r");
    bool ends_with_sound_row = false;
    assert(table);
    sbx_read_tcp_rows(table, check_row, &ends_with_sound_row);
    fclose(table);
    assert(ends_with_sound_row);
    return 0;
}
