#include "windows/cmd_syntax.h"

#include <string.h>

#include "base/text.h"

#define BEFORE_COMMAND " \t@"

/* Gives the line's first condition, or else its end. After a ^ it goes on in the next line. */
static const char *skip_to_condition(const char *line)
{
    line += strspn(line, BEFORE_COMMAND);
    if (*line == ':' || sbx_starts_with_any_case(line, "rem "))
        return line + strcspn(line, "\n");
    for (bool quoted = false; *line && *line != '\n'; line++) {
        quoted ^= *line == '"';
        if (!quoted && *line == '^' && line[1])
            line++;
        else if (!quoted && (*line == '&' || *line == '|') && line[1] == *line)
            break;
    }
    return line;
}

int first_line_with_condition(const char *text)
{
    for (int number = 1; *text;) {
        const char *end = skip_to_condition(text);
        if (*end && *end != '\n')
            return number;
        for (end += *end == '\n'; text < end; text++)
            number += *text == '\n';
    }
    return 0;
}

char *first_program(const char *line)
{
    while (sbx_starts_with_any_case(line += strspn(line, BEFORE_COMMAND), "call "))
        line += strlen("call ");
    bool quoted = *line == '"';
    return sbx_format("%.*s", (int)strcspn(line + quoted, quoted ? "\"" : " \t&|<>"),
                      line + quoted);
}
