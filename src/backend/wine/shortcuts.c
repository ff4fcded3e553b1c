#include "backend/wine/shortcuts.h"

#include <string.h>

#include "base/text.h"
#include "wire/wine_shortcuts.h"

static void begin_key(struct sbx_buf *out, const char *key)
{
    sbx_buf_add_text(out, "\n[");
    for (const char *c = key; *c; c++)
        sbx_buf_printf(out, *c == '\\' ? "\\%c" : "%c", *c);
    sbx_buf_add_text(out, "]\n");
}

static void add_zone_link(struct sbx_buf *out, const char *zone, int length)
{
    SBX_AUTO_FREE char *target =
        sbx_format("\\Registry\\Machine\\" SBX_TIME_ZONES_KEY "%.*s", length, zone);
    begin_key(out, SBX_TIME_ZONES_KEY SBX_ZONE_LINK);
    sbx_buf_add_text(out, "#link\n\"SymbolicLinkValue\"=hex(6):");
    for (const char *c = target; c && *c; c++)
        sbx_buf_printf(out, "%02x,00%s", *c, c[1] ? "," : "\n");
    out->failed |= !target;
}

void sbx_wine_add_shortcuts(const char *registry, struct sbx_buf *out)
{
    static const char label[] = "\n\"TimeZoneKeyName\"=\"";
    const char *line = strstr(registry, label);
    const char *zone = line ? line + strlen(label) : "";
    int length = (int)strcspn(zone, "\"\\\n");
    if (!length || zone[length] != '"')
        return;
    add_zone_link(out, zone, length);
    for (size_t i = 0; i < SBX_COUNT(sbx_wine_shortcuts); i++) {
        const struct sbx_wine_shortcut *shortcut = &sbx_wine_shortcuts[i];
        begin_key(out, shortcut->key);
        sbx_buf_printf(out, "\"%s\"=dword:%08x\n", shortcut->name, shortcut->value);
    }
}
