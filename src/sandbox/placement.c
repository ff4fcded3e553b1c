#include "sandbox/placement.h"

#include "base/text.h"
#include "policy/isolation.h"

static bool makes_virtual_machines(const struct sbx_backend *backend)
{
    return sbx_equal(backend->isolation, "microvm");
}

static const struct sbx_backend *virtual_machine_backend(void)
{
    const struct sbx_backend *const *backend = sbx_backends;
    while (*backend && !makes_virtual_machines(*backend))
        backend++;
    return *backend;
}

const struct sbx_backend *sbx_stronger_backend_for(const struct sbx_config *config,
                                                   const json_t *options)
{
    const char *asked =
        sbx_json_bool(options, "offline") ? "off" : sbx_json_string(options, "network");
    enum sbx_network network = sbx_network_from_name(asked);
    const char *rule = NULL;
    if (!asked)
        sbx_config_network(config, &network);
    sbx_isolation_rule(config, options, network, &rule, NULL);
    return rule && !json_object_get(options, "backend") ? virtual_machine_backend() : NULL;
}

static int check_isolation(const struct sbx_backend *backend, const char *rule,
                           struct sbx_error *err)
{
    if (!rule || makes_virtual_machines(backend))
        return 0;
    const struct sbx_backend *other = virtual_machine_backend();
    sbx_fail(err, SBX_NO_CAPACITY,
             "by the rule \"%s\" this needs microvm isolation, and the %s backend makes no virtual "
             "machine",
             rule, backend->name);
    return other ? sbx_hint(err, "use the %s backend", other->name)
                 : sbx_hint(err, "no backend here does: set kubernetes_microvm_class, or use a "
                                 "server that has Windows Sandbox");
}

static int check_labels(const json_t *present, const json_t *required, struct sbx_error *err)
{
    size_t index = 0;
    const json_t *label = NULL;
    json_array_foreach(required, index, label) {
        if (sbx_json_holds(present, label))
            continue;
        sbx_fail(err, SBX_NO_CAPACITY, "this machine lacks the required label %.200s",
                 json_string_value(label));
        return sbx_hint(err,
                        "use another server; a machine's labels are its machine_labels setting");
    }
    return 0;
}

static int check_region(const char *region, const char *preferred, json_t *plan,
                        struct sbx_error *err)
{
    if (!preferred || sbx_equal(region, preferred))
        return 0;
    if (!region) {
        sbx_json_append(plan, "unenforced",
                        json_string("preferred_region: this machine has no region setting"));
        return 0;
    }
    sbx_fail(err, SBX_NO_CAPACITY, "this machine is in the region %s, not %.200s", region,
             preferred);
    return sbx_hint(err, "use a server there, or leave preferred_region out");
}

static int place_here(const struct sbx_config *config, const struct sbx_backend *backend,
                      const char *rule, json_t *plan, struct sbx_error *err)
{
    json_t *declared = json_object_get(plan, "declared");
    if (check_isolation(backend, rule, err) < 0 ||
        check_labels(config->values[SBX_SET_MACHINE_LABELS],
                     json_object_get(declared, "required_labels"), err) < 0 ||
        check_region(sbx_config_text(config, SBX_SET_REGION),
                     sbx_json_string(declared, "preferred_region"), plan, err) < 0)
        return -1;
    json_object_set_new(declared, "placement",
                        json_pack("{s:s, s:O*, s:O*}", "host", "local", "region",
                                  config->values[SBX_SET_REGION], "labels",
                                  config->values[SBX_SET_MACHINE_LABELS]));
    return 0;
}

static int leave_to_cluster(const struct sbx_config *config, const char *rule, json_t *plan,
                            struct sbx_error *err)
{
    json_t *const *values = config->values;
    json_t *runtime_class = rule ? values[SBX_SET_KUBERNETES_MICROVM_CLASS] : NULL;
    if (rule && !runtime_class) {
        sbx_fail(err, SBX_NO_CAPACITY,
                 "by the rule \"%s\" this needs microvm isolation, and no RuntimeClass is known to "
                 "make virtual machines",
                 rule);
        return sbx_hint(err, "name one in the kubernetes_microvm_class setting");
    }
    json_t *declared = json_object_get(plan, "declared");
    json_t *cluster = json_pack(
        "{s:O*, s:O*, s:O*, s:O*, s:O*, s:O*}", "context", values[SBX_SET_KUBERNETES_CONTEXT],
        "namespace", values[SBX_SET_KUBERNETES_NAMESPACE], "image",
        values[SBX_SET_KUBERNETES_IMAGE], "wine_image", values[SBX_SET_KUBERNETES_WINE_IMAGE],
        "boot_timeout_ms", values[SBX_SET_KUBERNETES_BOOT_TIMEOUT], "runtime_class", runtime_class);
    json_object_update(cluster, declared);
    json_object_set_new(declared, "placement", json_object());
    return json_object_set_new(plan, "cluster", cluster) < 0 ? sbx_fail_memory(err) : 0;
}

int sbx_place(const struct sbx_config *config, const struct sbx_backend *backend,
              const json_t *options, json_t *plan, struct sbx_error *err)
{
    static const char *const keys[] = {"tenant",          "isolation",        "sensitivity",
                                       "untrusted_repo",  "generated_code",   "needs_secrets",
                                       "required_labels", "preferred_region", "anti_affinity_keys"};
    json_t *declared = json_object();
    if (json_object_set_new(plan, "declared", declared) < 0)
        return sbx_fail_memory(err);
    for (size_t i = 0; i < SBX_COUNT(keys); i++)
        json_object_set(declared, keys[i], json_object_get(options, keys[i]));
    sbx_inherit_declarations(declared,
                             json_object_get(json_object_get(plan, "origin"), "declared"));
    if (json_object_size(json_object_get(json_object_get(plan, "policy"), "secrets")))
        sbx_json_set_bool(declared, "needs_secrets", true);

    const char *rule = NULL;
    enum sbx_network network = sbx_network_from_name(sbx_json_string(plan, "network"));
    if (sbx_isolation_rule(config, declared, network, &rule, err) < 0 ||
        (backend->is_elsewhere ? leave_to_cluster(config, rule, plan, err)
                               : place_here(config, backend, rule, plan, err)) < 0)
        return -1;
    json_object_del(declared, "isolation"); /* a status has the one that it got */
    sbx_json_set_text(declared, "isolation_rule", rule);
    return 0;
}

static bool is_as_strict(const char *key, const json_t *parents, const json_t *wanted)
{
    if (sbx_equal(key, "sensitivity"))
        return sbx_sensitivity_rank(json_string_value(wanted)) >=
               sbx_sensitivity_rank(json_string_value(parents));
    return !parents || json_is_false(parents) || json_equal(parents, wanted);
}

int sbx_place_child(const struct sbx_config *config, const struct sbx_backend *backend,
                    const json_t *options, json_t *plan, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *declared = json_deep_copy(json_object_get(plan, "declared"));
    json_object_del(declared, "anti_affinity_keys"); /* or its parent would be in its way */
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)options, key, value) {
        if (!is_as_strict(key, json_object_get(declared, key), value))
            return sbx_fail(err, SBX_DENIED, "a child cannot take back its parent's %s", key);
        json_object_set(declared, key, value);
    }
    if (sbx_json_string(declared, "isolation_rule"))
        sbx_json_set_text(declared, "isolation", "microvm");
    return sbx_place(config, backend, declared, plan, err);
}

static bool is_here(const json_t *record)
{
    return sbx_json_string(json_object_get(record, "placement"), "host");
}

int sbx_check_affinity(const json_t *record, const json_t *neighbour, struct sbx_error *err)
{
    if (!is_here(record) || !is_here(neighbour))
        return 0;
    size_t index = 0;
    const json_t *key = NULL;
    json_array_foreach(json_object_get(record, "anti_affinity_keys"), index, key) {
        if (!sbx_json_holds(json_object_get(neighbour, "anti_affinity_keys"), key))
            continue;
        sbx_fail(err, SBX_NO_CAPACITY,
                 "sandbox %s on this machine has the anti-affinity key %.200s",
                 sbx_json_text(neighbour, "sandbox"), json_string_value(key));
        return sbx_hint(err, "delete it, or use another server");
    }
    return 0;
}
