/* Who a process is. Each SID is a new string, as in "S-1-5-18"; NULL on failure. */
#pragma once

#include "base/win32/win32.h"

/* What GetTokenInformation() gives, for the caller to free. */
void *sbx_token_information(HANDLE process, TOKEN_INFORMATION_CLASS which);
char *sbx_sid_text(PSID sid);
char *sbx_own_user(void);
/* NULL too unless the process is in an AppContainer. */
char *sbx_container_of(HANDLE process);
