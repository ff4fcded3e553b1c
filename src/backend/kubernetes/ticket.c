#include "backend/kubernetes/ticket.h"

#include "backend/kubernetes/manifests.h"
#include "backend/kubernetes/owner.h"
#include "backend/kubernetes/target.h"
#include "base/path.h"

enum {
    SCHEMA = 1
};

static const char file_name[] = "pod.json";

int sbx_ticket_issue(const struct sbx_boot *boot, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *target = NULL;
    SBX_AUTO_JSON json_t *owner = NULL;
    if (sbx_choose_target(boot, &target, err) < 0 ||
        sbx_owner_enrol(boot->home, target, &owner, err) < 0)
        return -1;
    SBX_AUTO_FREE char *path = sbx_path_join(boot->folder, file_name);
    SBX_AUTO_JSON json_t *ticket =
        json_pack("{s:i, s:o, s:O, s:o}", "schema", SCHEMA, "pod",
                  sbx_json_format(SBX_POD_NAME, sbx_path_name(boot->folder)), "owner", owner, "key",
                  sbx_random_name());
    if (json_object_update(ticket, target) < 0)
        return sbx_fail_memory(err);
    return sbx_json_write_file(path, ticket, err) < 0 ? -1
                                                      : sbx_json_give(SBX_TAKE(ticket), out, err);
}

json_t *sbx_ticket_read(const char *folder)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, file_name);
    json_t *ticket = NULL;
    sbx_json_read_file(path, &ticket, NULL);
    return ticket;
}
