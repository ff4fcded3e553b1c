/* Any text as /proc/PID/stat or as a control group's counts. A process chooses its own name, which
 * must not change how it is said to have ended. */
#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "linux/kernel_text.h"

static void check_as_name(const char *name, int flags, int status)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_printf(&text, "7 (%s) Z", name);
    for (int field = 4; field <= 52; field++)
        sbx_buf_printf(&text, " %d", field == 9 ? flags : field == 52 ? status : 0);
    struct killing killing;
    bool was_killed = read_killing(text.data, &killing);
    assert(was_killed == (flags == 4 && status == 9));
    assert(!was_killed || (killing.signal == 9 && (size_t)killing.name_length == strlen(name) &&
                           sbx_starts_with(killing.name, name)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_FREE char *text = strndup((const char *)data, size);
    struct killing killing;
    if (read_killing(text, &killing))
        assert(killing.signal > 0 && killing.name_length >= 0 &&
               killing.name[killing.name_length] == ')');
    check_as_name(text, 4, 9);
    check_as_name(text, 4, 1 << 8);
    check_as_name(text, 0, 9);

    assert(!read_named_count(text, "max") || strstr(text, "max "));
    SBX_AUTO_FREE char *counts = sbx_format("%s\nmaximum 3\nmax 7\n", text);
    assert(read_named_count(counts, "max") == 7 || strstr(text, "max "));
    return 0;
}
