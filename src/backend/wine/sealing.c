#include "backend/wine/sealing.h"

#include <sys/socket.h>
#include <unistd.h>

#include "backend/jail/jail.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/text.h"
#include "workspace/posix/sealing.h"

enum {
    HALT_TIMEOUT_MS = 60000
};

static const char part[] = "prefix";

char *sbx_wine_name_base(void)
{
    struct sbx_wine wine;
    return sbx_wine_find(&wine, NULL) == 0 ? sbx_prefix_name(&wine) : NULL;
}

static int check_base(const char *base, const struct sbx_prefix *prefix, struct sbx_error *err)
{
    if (sbx_equal(base, prefix->name))
        return 0;
    sbx_fail(err, SBX_CONFLICT, "Wine has been updated, and these files lie on its former base");
    return sbx_hint(err, "start a new sandbox");
}

int sbx_wine_find_layers(const struct sbx_boot *boot, const struct sbx_prefix *prefix,
                         struct sbx_names *layers, struct sbx_error *err)
{
    const json_t *origin = boot->spec->origin;
    if (origin && check_base(sbx_json_string(origin, "base"), prefix, err) < 0)
        return -1;
    return sbx_holding_paths(boot->home, origin, part, layers, err);
}

int sbx_wine_check_seal(const struct sbx_boot *boot, const struct sbx_prefix *prefix,
                        struct sbx_error *err)
{
    SBX_AUTO_FREE char *base = sbx_wine_name_base();
    return check_base(base, prefix, err) < 0
               ? -1
               : sbx_sealing_check(boot->home, boot->spec->origin, err);
}

bool sbx_wine_halt(int init)
{
    char byte = 0;
    return shutdown(init, SHUT_WR) == 0 &&
           sbx_wait_readable(init, sbx_deadline_in(HALT_TIMEOUT_MS)) && read(init, &byte, 1) == 1;
}

int sbx_wine_seal(const struct sbx_boot *boot, json_t *origin, struct sbx_error *err)
{
    SBX_AUTO_FREE char *upper = sbx_path_join(boot->folder, SBX_JAIL_UPPER);
    SBX_AUTO_FREE char *work = sbx_path_join(boot->folder, SBX_JAIL_WORK);
    return sbx_remove_tree(work, err) < 0
               ? -1
               : sbx_seal_upper(&(struct sbx_sealing){boot->home, origin}, part, upper, err);
}
