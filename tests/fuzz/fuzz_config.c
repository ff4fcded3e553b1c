/* Whatever a repository's file holds, it sets nothing but what a repository may. */
#include "unit/support.h"

#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/posix/fd.h"
#include "base/text.h"
#include "policy/config.h"

static void check_as_repository(const char *path)
{
    struct sbx_error err;
    SBX_AUTO_CONFIG struct sbx_config config = {0};
    config.values[SBX_SET_NETWORK] = json_string("firewall");
    sbx_config_read_file(&config, path, SBX_TRUST_REPOSITORY, &err);
    enum sbx_network network = SBX_NETWORK_ON;
    assert(sbx_config_network(&config, &network) && network <= SBX_NETWORK_FIREWALL);
    for (int id = 0; id < SBX_SETTINGS; id++)
        assert(!config.values[id] || id == SBX_SET_NETWORK || id == SBX_SET_WORKDIR ||
               id == SBX_SET_DENY || id == SBX_SET_BLOCK || id == SBX_SET_RISK_HIGH ||
               id == SBX_SET_RISK_CRITICAL ||
               sbx_equal(json_string_value(config.values[id]), sbx_settings[id].tightest));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_FD int file = memfd_create("config", MFD_CLOEXEC);
    ssize_t written = write(file, data, size);
    assert(written == (ssize_t)size);
    SBX_AUTO_FREE char *path = sbx_format("/proc/self/fd/%d", file);
    check_as_repository(path);

    struct sbx_error err;
    SBX_AUTO_CONFIG struct sbx_config config = {0};
    if (sbx_config_read_file(&config, path, SBX_TRUST_USER, &err) < 0)
        assert(strstr(err.message, path));
    return 0;
}
