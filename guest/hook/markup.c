#include "hook/markup.h"

void drop_mnemonics(wchar_t *text)
{
    wchar_t *kept = text;
    for (; *text; text++) {
        if (*text == L'&' && text[1])
            text++;
        *kept++ = *text;
    }
    *kept = L'\0';
}

void drop_tags(wchar_t *text)
{
    wchar_t *kept = text;
    for (; *text; text++) {
        const wchar_t *name = *text == L'<' ? text + 1 + (text[1] == L'/') : L"";
        wchar_t *end = *name == L'a' || *name == L'A' ? wcschr(text, L'>') : NULL;
        if (end)
            text = end;
        else
            *kept++ = *text;
    }
    *kept = L'\0';
}
