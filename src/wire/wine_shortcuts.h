/* Two shortcuts through Wine's boot. The host writes them into the base prefix's registry, and the
 * guest takes them out before it runs anything, so that no program or checkpoint meets them.
 *
 * Each process finds its time zone by reading every zone before it in the alphabet, which is a
 * third of all that a boot asks Wine's server. So a link to that zone comes first.
 *
 * The boot waits for drivers, but not for delayed ones. With a delay of nothing, they start beside
 * the rest of it. */
#pragma once

#define SBX_TIME_ZONES_KEY "Software\\Microsoft\\Windows NT\\CurrentVersion\\Time Zones\\"
#define SBX_ZONE_LINK "!sbx-boot"

#define SBX_CONTROL_KEY "System\\CurrentControlSet\\Control"
#define SBX_SERVICES_KEY "System\\CurrentControlSet\\Services\\"

/* Numbers under HKLM that Wine's own registry does not have. */
static const struct sbx_wine_shortcut {
    const char *key;
    const char *name;
    unsigned value;
} sbx_wine_shortcuts[] = {
    {SBX_SERVICES_KEY "MountMgr", "DelayedAutoStart", 1},
    {SBX_SERVICES_KEY "nsiproxy", "DelayedAutoStart", 1},
    {SBX_CONTROL_KEY, "AutoStartDelay", 0},
};
