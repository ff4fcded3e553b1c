#include "analysis/installer.h"

#include <string.h>

#include "analysis/output_text.h"
#include "analysis/search.h"
#include "base/text.h"

enum {
    SEARCHED_BYTES = 8 << 20, /* each kind names itself before its payload */
    LONGEST_MARK = 32,
    REBOOT_STARTED = 1641,
    REBOOT_NEEDED = 3010,
    MOST_QUOTED = 20,
    LONGEST_QUOTE = 1000,
};

#define INNO_SILENT "/VERYSILENT /SUPPRESSMSGBOXES /NORESTART"

static const struct sbx_installer_kind kinds[] = {
    {"WiX bundle", ".wixburn", "/quiet /norestart", "/quiet /norestart"},
    {"NSIS", "NullsoftInst", "/S", "/S"},
    {"Inno Setup", "Inno Setup Setup Data", INNO_SILENT, INNO_SILENT},
    {"Squirrel", "SquirrelTemp", "--silent", "-s"},
};

static const struct {
    int code;
    const char *text;
} statuses[] = {
    {1601, "the Windows Installer service is not available"},
    {1602, "it was cancelled"},
    {1603, "a fatal error"},
    {1605, "the product is not installed"},
    {1612, "its source is missing"},
    {1618, "another installation is under way"},
    {1619, "the package cannot be opened"},
    {1620, "the package is not valid"},
    {1625, "a policy forbids it"},
    {1627, "an action failed"},
    {1633, "the package is for another platform"},
    {1638, "another version is installed"},
    {1639, "an argument is not valid"},
};

/* `size` if it is not there. */
static size_t find(const uint8_t *data, size_t size, const char *mark, size_t length)
{
    const uint8_t *found = size ? sbx_find_bytes(data, size, mark, length) : NULL;
    return found ? (size_t)(found - data) : size;
}

/* The earliest mark decides, as a later one may be that of an installer inside it. */
const struct sbx_installer_kind *sbx_installer_kind_of(const uint8_t *file, size_t size)
{
    const struct sbx_installer_kind *found = NULL;
    size_t earliest = SBX_MIN(size, SEARCHED_BYTES);
    for (size_t i = 0; i < SBX_COUNT(kinds); i++) {
        char wide[2 * LONGEST_MARK] = {0};
        size_t length = strlen(kinds[i].mark);
        for (size_t letter = 0; letter < length; letter++)
            wide[2 * letter] = kinds[i].mark[letter];
        size_t at = find(file, find(file, earliest, kinds[i].mark, length), wide, 2 * length);
        found = at < earliest ? &kinds[i] : found;
        earliest = at;
    }
    return found;
}

int sbx_check_msi(const char *name, const uint8_t *file, size_t size, struct sbx_error *err)
{
    static const uint8_t compound_file[] = {0xD0, 0xCF, 0x11, 0xE0};
    if (size < sizeof compound_file || memcmp(file, compound_file, sizeof compound_file) != 0)
        return sbx_fail(err, SBX_INVALID_REQUEST, "%s is not a Windows Installer package", name);
    return 0;
}

bool sbx_means_reboot(int64_t exit_code)
{
    return exit_code == REBOOT_STARTED || exit_code == REBOOT_NEEDED;
}

const char *sbx_msi_status_text(int64_t exit_code)
{
    for (size_t i = 0; i < SBX_COUNT(statuses); i++)
        if (statuses[i].code == exit_code)
            return statuses[i].text;
    return NULL;
}

static bool tells_of_error(const char *line, bool zero_is_failure)
{
    static const char *const signs[] = {"*Return value 3.*", "*Error ####*",
                                        "*returned actual error code*", "*Product: * -- *", NULL};
    static const char *const harmless[] = {"Property(*", "*PROPERTY CHANGE*", "* -- *successfully*",
                                           NULL};
    if (zero_is_failure && sbx_ends_with_any_case(line, "Return value 0."))
        return true;
    return sbx_matches_one_of(line, signs) && !sbx_matches_one_of(line, harmless);
}

json_t *sbx_msi_log_errors(const char *log, size_t size)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    json_t *errors = json_array();
    sbx_buf_add_output(&text, log, size);
    /* To Windows, 0 is an action that was passed over. Wine writes it for one that failed. */
    bool zero_is_failure = strstr(sbx_buf_text(&text), " INSTALL. Return value 0.");
    const char *previous = "";
    for (size_t at = 0; at < text.size && json_array_size(errors) < MOST_QUOTED;) {
        char *line = text.data + at;
        size_t length = strcspn(line, "\r\n");
        at += length + 1;
        line[length > LONGEST_QUOTE ? sbx_utf8_whole(line, LONGEST_QUOTE) : length] = '\0';
        if (!tells_of_error(line, zero_is_failure) || sbx_equal(line, previous))
            continue;
        json_array_append_new(errors, sbx_json_from_text(line));
        previous = line;
    }
    return errors;
}
