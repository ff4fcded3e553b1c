/* In any batch file, a condition is found only where there is one, and hides no earlier one. */
#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "windows/cmd_syntax.h"

static void check_conditions(const char *text)
{
    int lines = 1;
    for (const char *c = text; *c; c++)
        lines += *c == '\n';
    int found = first_line_with_condition(text);
    assert(found >= 0 && found <= lines);
    assert(!found || strstr(text, "&&") || strstr(text, "||"));

    /* The empty line ends one that goes on. */
    SBX_AUTO_FREE char *longer = sbx_format("%s\n\na || b", text);
    assert(first_line_with_condition(longer) == (found ? found : lines + 2));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_FREE char *text = strndup((const char *)data, size);
    check_conditions(text);
    SBX_AUTO_FREE char *program = first_program(text);
    assert(strstr(text, program));
    return 0;
}
