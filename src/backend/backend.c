#include "backend/backend.h"

#include "base/text.h"

const struct sbx_choice sbx_backend_choices[] = {
    {"wine"},       {"windows-sandbox"},        {"linux"}, {"appcontainer"},
    {"kubernetes"}, {"wsb", "windows-sandbox"}, {NULL},
};

int sbx_backend_find(const char *name, const struct sbx_backend **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *main_name = NULL;
    if (name && sbx_value_from_text(&(struct sbx_type){SBX_CHOICE, sbx_backend_choices}, name,
                                    &main_name, err) < 0)
        return sbx_fail_within(err, "backend");
    SBX_AUTO_BUF struct sbx_buf present = {0};
    for (const struct sbx_backend *const *backend = sbx_backends; *backend; backend++) {
        if (!name || sbx_equal(json_string_value(main_name), (*backend)->name)) {
            *out = *backend;
            return 0;
        }
        sbx_buf_add_item(&present, ", ", (*backend)->name);
    }
    if (name)
        sbx_fail(err, SBX_UNSUPPORTED, "this build of sbx has no %s backend",
                 json_string_value(main_name));
    else
        sbx_fail(err, SBX_UNSUPPORTED, "this build of sbx has no backend");
    return present.size ? sbx_hint(err, "it has: %s", present.data)
                        : sbx_hint(err, "on Linux, sbx tests Windows apps under Wine");
}

int sbx_backend_of(const json_t *record, const struct sbx_backend **out, struct sbx_error *err)
{
    if (sbx_backend_find(sbx_json_string(record, "backend"), out, err) < 0)
        return -1;
    if ((*out)->desktop && sbx_json_bool(record, "desktop"))
        *out = (*out)->desktop;
    return 0;
}

int sbx_backend_find_for_commands(const char *name, const struct sbx_backend **out,
                                  struct sbx_error *err)
{
    for (const struct sbx_backend *const *backend = sbx_backends; !name && *backend; backend++)
        if ((*backend)->takes_policy)
            name = (*backend)->name;
    if (name)
        return sbx_backend_find(name, out, err);
    sbx_fail(err, SBX_UNSUPPORTED, "this build of sbx has no backend for running commands");
    return sbx_hint(err, "`sbx start` gives a desktop, and `sbx exec` runs commands there");
}

bool sbx_backend_mounts_workspace(const struct sbx_backend *backend)
{
    return backend->takes_policy && !backend->is_elsewhere;
}

int sbx_backend_check_seals(const struct sbx_backend *backend, struct sbx_error *err)
{
    if (backend->seal)
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "the %s backend has no checkpoints and no forks", backend->name);
    return sbx_hint(err, "the linux and wine backends have them");
}

bool sbx_spec_records_refusals(const struct sbx_spec *spec)
{
    return spec->network == SBX_NETWORK_FIREWALL || sbx_json_bool(spec->traffic, "proxied");
}

int sbx_backend_admit(const struct sbx_backend *backend, struct sbx_spec *spec,
                      struct sbx_error *err)
{
    if (!(backend->networks & 1U << spec->network)) {
        sbx_fail(err, SBX_UNSUPPORTED, "the %s backend cannot enforce the network mode %s",
                 backend->name, sbx_network_name(spec->network));
        return sbx_hint(err, "use --network off, which is stricter");
    }
    if (json_object_get(spec->traffic, "publish") && !backend->publishes_ports) {
        sbx_fail(err, SBX_UNSUPPORTED, "the %s backend cannot publish a port", backend->name);
        return sbx_hint(err, "leave --publish out");
    }
    if (spec->memory_mb && !backend->limits_memory) {
        sbx_fail(err, SBX_UNSUPPORTED, "the %s backend cannot limit memory", backend->name);
        return sbx_hint(err, "leave --memory out");
    }
    if (backend->probe(spec, err) < 0)
        return -1;
    if (sbx_json_bool(spec->traffic, "public_only") && !sbx_json_bool(spec->traffic, "proxied"))
        json_array_append_new(spec->unenforced,
                              json_string("network: the server's private network can be reached"));
    return 0;
}

void sbx_add_check(json_t *checks, const char *name, enum sbx_check_status status,
                   const char *detail, const char *remedy)
{
    static const char *const words[] = {"ok", "warning", "failed"};
    json_array_append_new(checks,
                          json_pack("{s:s, s:s, s:o, s:o}", "name", name, "status", words[status],
                                    "detail", sbx_json_from_text(detail), "remedy",
                                    sbx_json_from_text(remedy && *remedy ? remedy : NULL)));
}

bool sbx_system_imitates_windows(const char *system)
{
    return sbx_starts_with(system, "Wine");
}
