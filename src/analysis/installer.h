/* Tells installers apart by their contents, and reads what Windows Installer says. */
#pragma once

#include "base/json.h"

struct sbx_installer_kind {
    const char *name;
    const char *mark;   /* in the file, as ASCII or UTF-16 */
    const char *silent; /* the switches that make it, and its uninstaller, run unattended */
    const char *silent_uninstall;
};

/* NULL for a setup program of no known kind. */
const struct sbx_installer_kind *sbx_installer_kind_of(const uint8_t *file, size_t size);

/* Refuses a file that does not begin as a package does. */
int sbx_check_msi(const char *name, const uint8_t *file, size_t size, struct sbx_error *err);

/* Other installers borrow these two of msiexec's statuses. */
bool sbx_means_reboot(int64_t exit_code);
/* NULL for one that is not known. */
const char *sbx_msi_status_text(int64_t exit_code);
/* The first lines of a verbose log that tell of an error. */
json_t *sbx_msi_log_errors(const char *log, size_t size);
