#include "base/win32/token.h"

#include "base/text.h"

/* After windows.h */
#include <sddl.h>

void *sbx_token_information(HANDLE process, TOKEN_INFORMATION_CLASS which)
{
    SBX_AUTO_HANDLE HANDLE token = NULL;
    DWORD size = sizeof(DWORD); /* some classes take no other, and the rest say what they need */
    SBX_AUTO_FREE void *number = calloc(1, size);
    if (!number || !OpenProcessToken(process, TOKEN_QUERY, &token))
        return NULL;
    if (GetTokenInformation(token, which, number, size, &size))
        return SBX_TAKE(number);
    SBX_AUTO_FREE void *more = calloc(1, size);
    return more && GetTokenInformation(token, which, more, size, &size) ? SBX_TAKE(more) : NULL;
}

char *sbx_sid_text(PSID sid)
{
    char *text = NULL;
    if (!sid || !ConvertSidToStringSidA(sid, &text))
        return NULL;
    char *copy = sbx_copy(text);
    LocalFree(text);
    return copy;
}

char *sbx_own_user(void)
{
    SBX_AUTO_FREE TOKEN_USER *user = sbx_token_information(GetCurrentProcess(), TokenUser);
    return user ? sbx_sid_text(user->User.Sid) : NULL;
}

char *sbx_container_of(HANDLE process)
{
    SBX_AUTO_FREE DWORD *is_one = sbx_token_information(process, TokenIsAppContainer);
    SBX_AUTO_FREE TOKEN_APPCONTAINER_INFORMATION *container =
        is_one && *is_one ? sbx_token_information(process, TokenAppContainerSid) : NULL;
    return container ? sbx_sid_text(container->TokenAppContainer) : NULL;
}
