#include "sandbox/gateway.h"

#include <string.h>

#include "base/clock.h"
#include "base/ipc.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/state.h"

enum {
    LONGEST_LABEL = 63,
    LOCK_TIMEOUT_MS = 10000
};

int sbx_check_may_have_tunnels(const char *sensitivity, struct sbx_error *err)
{
    static const char *const private[] = {"confidential", "restricted", NULL};
    if (!sbx_matches_one_of(sensitivity, private))
        return 0;
    sbx_fail(err, SBX_DENIED, "a %s sandbox can have no tunnel", sensitivity);
    return sbx_hint(err, "anyone who knows a tunnel's name can reach it; use `sbx exec` instead");
}

bool sbx_is_subdomain(const char *text)
{
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-");
    return length && length <= LONGEST_LABEL && !text[length] && *text != '-' &&
           text[length - 1] != '-';
}

char *sbx_gateway_subdomain(const struct sbx_gateway *gateway, const char *host)
{
    const char *dot = strchr(host, '.');
    if (!dot || !sbx_equal(dot + 1, gateway->domain))
        return NULL;
    for (size_t i = 0; i < json_array_size(gateway->reserved); i++)
        if (sbx_equal_any_case(host, json_string_value(json_array_get(gateway->reserved, i))))
            return NULL;
    SBX_AUTO_FREE char *label = sbx_format("%.*s", (int)(dot - host), host);
    return label && sbx_is_subdomain(label) ? SBX_TAKE(label) : NULL;
}

/* With a prefix, as Windows keeps names like "con" for devices. */
static char *path_of(const struct sbx_gateway *gateway, const char *subdomain)
{
    SBX_AUTO_FREE char *name = sbx_format("name-%s.json", subdomain);
    return sbx_path_join(gateway->folder, name);
}

/* The live folder of the sandbox that claimed it, or NULL. */
static char *read_holder(const char *path)
{
    SBX_AUTO_JSON json_t *claim = NULL;
    sbx_json_read_file(path, &claim, NULL);
    return sbx_copy(sbx_json_string(claim, "live"));
}

static int lock_names(const struct sbx_gateway *gateway, struct sbx_file_lock **lock,
                      struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(gateway->folder, "lock");
    if (sbx_make_folders(gateway->folder, err) < 0)
        return -1;
    return sbx_file_lock(path, SBX_LOCK_EXCLUSIVE, sbx_deadline_in(LOCK_TIMEOUT_MS), lock, err);
}

static void forget_ended(const struct sbx_gateway *gateway)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    sbx_list_folder(gateway->folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(gateway->folder, names.items[i]);
        SBX_AUTO_FREE char *holder = read_holder(path);
        if (holder && !sbx_exists(holder))
            sbx_remove_tree(path, NULL);
    }
}

/* A supervisor that was killed leaves its folder behind for a while. */
static bool is_alive(const char *live)
{
    SBX_AUTO_STREAM struct sbx_stream *stream = NULL;
    struct sbx_error err;
    return sbx_connect(live, &stream, &err) == 0 || err.code != SBX_NOT_FOUND;
}

int sbx_gateway_claim(const struct sbx_gateway *gateway, const char *subdomain, const char *live,
                      struct sbx_error *err)
{
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
    if (lock_names(gateway, &lock, err) < 0)
        return -1;
    forget_ended(gateway);
    SBX_AUTO_FREE char *path = path_of(gateway, subdomain);
    SBX_AUTO_FREE char *holder = read_holder(path);
    SBX_AUTO_FREE char *host = sbx_format("%s.%s", subdomain, gateway->domain);
    SBX_AUTO_FREE char *permitted = host ? sbx_gateway_subdomain(gateway, host) : NULL;
    if (!permitted || (holder && is_alive(holder))) {
        sbx_fail(err, SBX_CONFLICT, "the subdomain \"%s\" is taken", subdomain);
        return sbx_hint(err, "choose another, or leave it out to get one that is hard to guess");
    }
    SBX_AUTO_JSON json_t *claim = json_pack("{s:i, s:s}", "schema", SBX_SCHEMA, "live", live);
    return claim ? sbx_json_write_file(path, claim, err) : sbx_fail_memory(err);
}

void sbx_gateway_release(const struct sbx_gateway *gateway, const char *subdomain, const char *live)
{
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *lock = NULL;
    if (lock_names(gateway, &lock, NULL) < 0)
        return;
    SBX_AUTO_FREE char *path = path_of(gateway, subdomain);
    SBX_AUTO_FREE char *holder = read_holder(path);
    if (sbx_equal(holder, live))
        sbx_remove_tree(path, NULL);
}

int sbx_gateway_connect(const struct sbx_gateway *gateway, const char *subdomain,
                        struct sbx_peer **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = path_of(gateway, subdomain);
    SBX_AUTO_FREE char *holder = read_holder(path);
    struct sbx_stream *stream = NULL;
    if (!holder || sbx_connect(holder, &stream, NULL) < 0)
        return sbx_fail(err, SBX_NOT_FOUND, "there is no tunnel by that name");
    return sbx_peer_connect(stream, "the sandbox", out, err);
}
