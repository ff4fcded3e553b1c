#include "policy/network.h"

#include <string.h>

#include "base/text.h"

const struct sbx_choice sbx_network_choices[] = {
    [SBX_NETWORK_OFF] = {"off"},
    [SBX_NETWORK_FIREWALL] = {"firewall"},
    [SBX_NETWORK_ALLOWLIST] = {"allowlist"},
    [SBX_NETWORK_BLOCKLIST] = {"blocklist"},
    [SBX_NETWORK_ON] = {"on"},
    {"deny", "off"},
    {"block", "off"},
    {"restricted", "allowlist"},
    {"restricted_egress", "allowlist"},
    {"allow", "on"},
    {"open", "on"},
    {"open_egress", "on"},
    {NULL},
};

const char *sbx_network_name(enum sbx_network network)
{
    return sbx_network_choices[network].name;
}

enum sbx_network sbx_network_from_name(const char *name)
{
    for (int network = 0; network < SBX_NETWORK_MODES; network++)
        if (sbx_equal(name, sbx_network_choices[network].name))
            return (enum sbx_network)network;
    return SBX_NETWORK_OFF;
}

bool sbx_network_has_lists(enum sbx_network network)
{
    return network == SBX_NETWORK_ALLOWLIST || network == SBX_NETWORK_BLOCKLIST;
}

/* No form of an address ends in a label that starts with a letter. */
bool sbx_is_public_name(const char *pattern)
{
    size_t end = strcspn(pattern, ":");
    if (pattern[end] && pattern[end + 1 + strspn(pattern + end + 1, "0123456789")])
        return false;
    while (end && pattern[end - 1] == '.')
        end--;
    size_t start = end;
    while (start && pattern[start - 1] != '.')
        start--;
    char first = (char)(pattern[start] | 0x20);
    return start > 0 && first >= 'a' && first <= 'z';
}
