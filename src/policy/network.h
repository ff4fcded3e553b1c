#pragma once

#include "policy/value.h"

/* From the tightest to the loosest. */
enum sbx_network {
    SBX_NETWORK_OFF,
    SBX_NETWORK_FIREWALL,
    SBX_NETWORK_ALLOWLIST,
    SBX_NETWORK_BLOCKLIST,
    SBX_NETWORK_ON,
    SBX_NETWORK_MODES,
};

extern const struct sbx_choice sbx_network_choices[];

const char *sbx_network_name(enum sbx_network network);
/* From a main name; anything else is off. */
enum sbx_network sbx_network_from_name(const char *name);
bool sbx_network_has_lists(enum sbx_network network);

/* Of an entry in a list: a name leads only to public addresses, whereas an address, or localhost,
 * is itself reached. */
bool sbx_is_public_name(const char *pattern);
