/* From a control's text to what a person reads. Both work in place. */
#pragma once

#include <wchar.h>

/* "&Save && exit" becomes "Save & exit". */
void drop_mnemonics(wchar_t *text);
/* "See <a>this</a>" becomes "See this". */
void drop_tags(wchar_t *text);
