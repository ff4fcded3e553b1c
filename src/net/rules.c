#include "net/rules.h"

#include <string.h>

#include "base/text.h"

bool sbx_names_loopback(const struct sbx_endpoint *endpoint)
{
    return endpoint->is_address ? sbx_address_scope(&endpoint->address) == SBX_LOOPBACK
                                : sbx_is_localhost(endpoint);
}

bool sbx_parse_host_pattern(const char *text, struct sbx_host_pattern *out)
{
    out->is_wildcard = sbx_starts_with(text, "*.");
    return sbx_parse_endpoint(text + (out->is_wildcard ? 2 : 0), &out->endpoint) &&
           !(out->is_wildcard && out->endpoint.is_address);
}

bool sbx_host_pattern_matches(const struct sbx_host_pattern *pattern,
                              const struct sbx_endpoint *target)
{
    const struct sbx_endpoint *own = &pattern->endpoint;
    if (own->port && own->port != target->port)
        return false;
    if (pattern->is_wildcard) {
        size_t length = strlen(target->host);
        size_t domain = strlen(own->host);
        return !target->is_address && length > domain && target->host[length - domain - 1] == '.' &&
               sbx_equal(target->host + length - domain, own->host);
    }
    if (sbx_is_localhost(own) && target->is_address)
        return sbx_address_equal(&target->address, &sbx_loopbacks[0]) ||
               sbx_address_equal(&target->address, &sbx_loopbacks[1]);
    return sbx_equal(own->host, target->host);
}

static int read_list(struct sbx_host_list *list, const char *name, const json_t *texts,
                     struct sbx_error *err)
{
    list->patterns = calloc(json_array_size(texts) + 1, sizeof *list->patterns);
    if (!list->patterns)
        return sbx_fail_memory(err);
    for (; list->count < json_array_size(texts); list->count++) {
        const char *text = json_string_value(json_array_get(texts, list->count));
        if (text && sbx_parse_host_pattern(text, &list->patterns[list->count]))
            continue;
        sbx_fail(err, SBX_INVALID_REQUEST, "%s: \"%.80s\" is not a host", name, text ? text : "");
        return sbx_hint(err, "give a name or an address in ASCII, not a URL: example.org, "
                             "*.example.org:443 or [2001:db8::1]:80");
    }
    return 0;
}

int sbx_host_rules_read(struct sbx_host_rules *rules, const json_t *allow, const json_t *block,
                        struct sbx_error *err)
{
    return read_list(&rules->allowed, "allow", allow, err) < 0
               ? -1
               : read_list(&rules->blocked, "block", block, err);
}

void sbx_host_rules_free(struct sbx_host_rules *rules)
{
    free(rules->allowed.patterns);
    free(rules->blocked.patterns);
    *rules = (struct sbx_host_rules){0};
}

static bool lists(const struct sbx_host_list *list, const struct sbx_endpoint *target)
{
    for (size_t i = 0; i < list->count; i++)
        if (sbx_host_pattern_matches(&list->patterns[i], target))
            return true;
    return false;
}

enum sbx_ruling sbx_judge_address(const struct sbx_host_rules *rules,
                                  const struct sbx_address *address, int port)
{
    struct sbx_address inner = sbx_address_unwrapped(address);
    struct sbx_endpoint target = sbx_endpoint_at(address, port);
    struct sbx_endpoint unwrapped = sbx_endpoint_at(&inner, port);
    if (lists(&rules->blocked, &target) || lists(&rules->blocked, &unwrapped))
        return SBX_IS_BLOCKED;
    return sbx_address_scope(address) == SBX_PUBLIC || lists(&rules->allowed, &target)
               ? SBX_MAY_CONNECT
               : SBX_IS_NOT_PUBLIC;
}

enum sbx_ruling sbx_judge_host(const struct sbx_host_rules *rules,
                               const struct sbx_endpoint *target)
{
    if (lists(&rules->blocked, target))
        return SBX_IS_BLOCKED;
    if (sbx_is_localhost(target)) {
        enum sbx_ruling second = sbx_judge_address(rules, &sbx_loopbacks[1], target->port);
        return second == SBX_MAY_CONNECT ? second
                                         : sbx_judge_address(rules, sbx_loopbacks, target->port);
    }
    enum sbx_ruling ruling = target->is_address
                                 ? sbx_judge_address(rules, &target->address, target->port)
                                 : SBX_MAY_CONNECT;
    return ruling == SBX_MAY_CONNECT && !rules->allows_unlisted && !lists(&rules->allowed, target)
               ? SBX_IS_UNLISTED
               : ruling;
}
