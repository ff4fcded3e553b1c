#include "policy/isolation.h"

#include <string.h>

#include "base/text.h"

const struct sbx_choice sbx_sensitivities[] = {
    {"public"}, {"internal"}, {"confidential"}, {"restricted"}, {NULL}};
const struct sbx_choice sbx_isolations[] = {{"auto"}, {"container"}, {"microvm"}, {NULL}};

static const char *const usual_rules[] = {
    "restricted",
    "confidential untrusted_repo",
    "confidential generated_code",
    "confidential open_network",
    "untrusted_repo needs_secrets",
    "generated_code needs_secrets",
    "untrusted_repo open_network",
    "generated_code open_network",
};

int sbx_sensitivity_rank(const char *sensitivity)
{
    for (int rank = 0; sbx_sensitivities[rank].name; rank++)
        if (sbx_equal(sensitivity, sbx_sensitivities[rank].name))
            return rank;
    return 0;
}

void sbx_inherit_declarations(json_t *declared, const json_t *earlier)
{
    static const char *const flags[] = {"untrusted_repo", "generated_code"};
    const char *sensitivity = sbx_json_string(earlier, "sensitivity");
    if (sbx_sensitivity_rank(sensitivity) >
        sbx_sensitivity_rank(sbx_json_string(declared, "sensitivity")))
        sbx_json_set_text(declared, "sensitivity", sensitivity);
    for (size_t i = 0; i < SBX_COUNT(flags); i++)
        if (sbx_json_bool(earlier, flags[i]))
            sbx_json_set_bool(declared, flags[i], true);
}

static int test_condition(const char *name, const json_t *declared, enum sbx_network network,
                          bool *holds, struct sbx_error *err)
{
    int rank = sbx_sensitivity_rank(sbx_json_string(declared, "sensitivity"));
    const struct {
        const char *name;
        bool holds;
    } conditions[] = {
        {"always", true},
        {"internal", rank >= sbx_sensitivity_rank("internal")},
        {"confidential", rank >= sbx_sensitivity_rank("confidential")},
        {"restricted", rank >= sbx_sensitivity_rank("restricted")},
        {"network", network >= SBX_NETWORK_ALLOWLIST},
        {"open_network", network >= SBX_NETWORK_BLOCKLIST},
        {"untrusted_repo", sbx_json_bool(declared, "untrusted_repo")},
        {"generated_code", sbx_json_bool(declared, "generated_code")},
        {"needs_secrets", sbx_json_bool(declared, "needs_secrets")},
    };
    for (size_t i = 0; i < SBX_COUNT(conditions); i++) {
        if (sbx_equal(name, conditions[i].name)) {
            *holds = conditions[i].holds;
            return 0;
        }
    }
    SBX_AUTO_BUF struct sbx_buf names = {0};
    for (size_t i = 0; i < SBX_COUNT(conditions); i++)
        sbx_buf_add_item(&names, ", ", conditions[i].name);
    sbx_fail(err, SBX_INVALID_REQUEST, "microvm_when: there is no condition \"%s\"", name);
    return sbx_hint(err, "a rule is some of these, with spaces between: %s", sbx_buf_text(&names));
}

static int test_rule(const char *rule, const json_t *declared, enum sbx_network network,
                     bool *applies, struct sbx_error *err)
{
    *applies = true;
    while (*(rule += strspn(rule, " "))) {
        size_t length = strcspn(rule, " ");
        char name[40];
        bool holds = false;
        snprintf(name, sizeof name, "%.*s", (int)length, rule);
        if (test_condition(name, declared, network, &holds, err) < 0)
            return -1;
        *applies &= holds;
        rule += length;
    }
    return 0;
}

int sbx_isolation_rule(const struct sbx_config *config, const json_t *declared,
                       enum sbx_network network, const char **rule, struct sbx_error *err)
{
    const json_t *own = config->values[SBX_SET_MICROVM_WHEN];
    const char *found =
        sbx_equal(sbx_json_string(declared, "isolation"), "microvm") ? "isolation: microvm" : NULL;
    for (size_t i = 0; i < (own ? json_array_size(own) : SBX_COUNT(usual_rules)); i++) {
        const char *text = own ? json_string_value(json_array_get(own, i)) : usual_rules[i];
        bool applies = false;
        if (test_rule(text, declared, network, &applies, err) < 0)
            return -1;
        if (applies && !found)
            found = text;
    }
    *rule = found;
    return 0;
}
