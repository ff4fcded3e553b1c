#include "windows/wine_shortcuts.h"

#include <wchar.h>

#include "windows/registry_key.h"
#include "wire/wine_shortcuts.h"

#define OWN_ZONE_KEY SBX_CONTROL_KEY L"\\TimeZoneInformation"
#define OWN_ZONE_VALUE L"TimeZoneKeyName"

enum {
    LONGEST_KEY = 256
};

/* RegDeleteKey() would follow a link. */
NTSYSAPI LONG NTAPI NtDeleteKey(HANDLE key);

static HKEY open_zone_link(void)
{
    HKEY link = NULL;
    RegOpenKeyExA(HKEY_LOCAL_MACHINE, SBX_TIME_ZONES_KEY SBX_ZONE_LINK, REG_OPTION_OPEN_LINK,
                  KEY_ALL_ACCESS, &link);
    return link;
}

bool has_wine_shortcuts(void)
{
    AUTO_KEY HKEY link = open_zone_link();
    return link;
}

/* If the host's zone has changed since the prefix was built, the link was passed over. */
static bool was_zone_link_taken(void)
{
    wchar_t name[LONGEST_KEY] = L"";
    RegGetValueW(HKEY_LOCAL_MACHINE, OWN_ZONE_KEY, OWN_ZONE_VALUE, RRF_RT_REG_SZ, NULL, name,
                 &(DWORD){sizeof name});
    return wcscmp(name, L"" SBX_ZONE_LINK) == 0;
}

static bool remove_zone_link(void)
{
    AUTO_KEY HKEY link = open_zone_link();
    wchar_t target[LONGEST_KEY + 1] = L"";
    RegQueryValueExW(link, L"SymbolicLinkValue", NULL, NULL, (BYTE *)target,
                     &(DWORD){LONGEST_KEY * sizeof *target});
    const wchar_t *slash = wcsrchr(target, L'\\');
    if (!slash || NtDeleteKey(link) != 0)
        return false;
    return !was_zone_link_taken() ||
           !RegSetKeyValueW(HKEY_LOCAL_MACHINE, OWN_ZONE_KEY, OWN_ZONE_VALUE, REG_SZ, slash + 1,
                            (DWORD)(wcslen(slash) * sizeof *slash));
}

int remove_wine_shortcuts(struct sbx_error *err)
{
    bool are_removed = remove_zone_link();
    for (size_t i = 0; i < SBX_COUNT(sbx_wine_shortcuts); i++)
        are_removed &= !RegDeleteKeyValueA(HKEY_LOCAL_MACHINE, sbx_wine_shortcuts[i].key,
                                           sbx_wine_shortcuts[i].name);
    return are_removed ? 0 : sbx_fail(err, SBX_INTERNAL, "cannot put Wine's registry in order");
}
