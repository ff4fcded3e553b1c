#include "backend/wine/stubs.h"

#include <stddef.h>

#define SYSTEM(name) ("C:\\windows\\sys*\\" name ".exe")

/* Those of Wine 8 or 10. The later one has fc, findstr, tasklist and where in part. */
const char *const sbx_wine_stub_programs[] = {
    SYSTEM("arp"),
    SYSTEM("cacls"),
    SYSTEM("certutil"),
    SYSTEM("dism"),
    SYSTEM("dplaysvr"),
    SYSTEM("dpnsvr"),
    SYSTEM("dpvsetup"),
    SYSTEM("fc"),
    SYSTEM("findstr"),
    SYSTEM("icacls"),
    SYSTEM("mofcomp"),
    SYSTEM("mshta"),
    SYSTEM("netsh"),
    SYSTEM("pnputil"),
    SYSTEM("powershell"),
    SYSTEM("regini"),
    SYSTEM("robocopy"),
    SYSTEM("sdbinst"),
    SYSTEM("secedit"),
    SYSTEM("setx"),
    SYSTEM("shutdown"),
    SYSTEM("subst"),
    SYSTEM("systeminfo"),
    SYSTEM("tasklist"),
    SYSTEM("wevtutil"),
    SYSTEM("where"),
    "C:\\Program Files*\\Windows Media Player\\wmplayer.exe",
    NULL,
};
