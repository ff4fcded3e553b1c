/* An open registry key that closes at the end of its scope. */
#pragma once

#include "base/win32/win32.h"

#define AUTO_KEY SBX_AUTO(close_key)

static inline void close_key(HKEY *key)
{
    if (*key)
        RegCloseKey(*key);
}
