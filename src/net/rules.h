/* Which hosts a sandbox may reach. These are functions of their input alone.
 *
 * A destination is judged twice: as it was asked for, before its name goes to any resolver, and
 * then by each address that it has. What is blocked stays so, whatever allows it. */
#pragma once

#include "base/json.h"
#include "http/posix/address.h"

struct sbx_host_pattern {
    struct sbx_endpoint endpoint; /* port 0 is any */
    bool is_wildcard;             /* the names below that one, and not itself */
};

/* Starts zeroed. */
struct sbx_host_list {
    struct sbx_host_pattern *patterns;
    size_t count;
};

struct sbx_host_rules {
    bool allows_unlisted;
    struct sbx_host_list allowed;
    struct sbx_host_list blocked;
};

/* HOST[:PORT] or *.DOMAIN[:PORT] */
bool sbx_parse_host_pattern(const char *text, struct sbx_host_pattern *out);
bool sbx_host_pattern_matches(const struct sbx_host_pattern *pattern,
                              const struct sbx_endpoint *target);

/* From two arrays of patterns, either of which may be NULL. Free them after a failure too. */
int sbx_host_rules_read(struct sbx_host_rules *rules, const json_t *allow, const json_t *block,
                        struct sbx_error *err);
void sbx_host_rules_free(struct sbx_host_rules *rules);

enum sbx_ruling {
    SBX_MAY_CONNECT,
    SBX_IS_BLOCKED,
    SBX_IS_UNLISTED,
    SBX_IS_NOT_PUBLIC, /* and not listed by its address */
};

enum sbx_ruling sbx_judge_host(const struct sbx_host_rules *rules,
                               const struct sbx_endpoint *target);
/* For an address of a name that has passed. */
enum sbx_ruling sbx_judge_address(const struct sbx_host_rules *rules,
                                  const struct sbx_address *address, int port);

/* "localhost", or any address of the loopback. */
bool sbx_names_loopback(const struct sbx_endpoint *endpoint);
