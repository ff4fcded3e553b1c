/* Hosts and addresses, each in one spelling, so that no other spelling can slip past a rule. */
#pragma once

#include <netinet/in.h>

#include "base/core.h"

enum {
    SBX_LONGEST_HOST = 253,
    SBX_MAPPED_BITS = 96 /* before an IPv4 address */
};

/* IPv4 is held as ::ffff:a.b.c.d. */
struct sbx_address {
    struct in6_addr in6;
};

extern const struct sbx_address sbx_loopbacks[2]; /* 127.0.0.1 and ::1 */

struct sbx_endpoint {
    char host[SBX_LONGEST_HOST + 1]; /* in lower case, without brackets or a final dot */
    int port;                        /* 0 if none was given */
    bool is_address;
    struct sbx_address address;
};

/* HOST, HOST:PORT, [IPV6]:PORT or a bare IPv6 address. IPv4 may have any form that a resolver
 * takes, such as 0x7f.1. */
bool sbx_parse_endpoint(const char *text, struct sbx_endpoint *out);
struct sbx_endpoint sbx_endpoint_at(const struct sbx_address *address, int port);

/* Returned by value, so that a call can be an argument. */
struct sbx_endpoint_text {
    char text[SBX_LONGEST_HOST + sizeof "[]:65535"];
};
/* "example.org:443", "[2001:db8::1]:80"; without a port if that is 0. */
struct sbx_endpoint_text sbx_endpoint_text(const struct sbx_endpoint *endpoint);

struct sbx_address sbx_address_from_ipv4(struct in_addr ipv4);
bool sbx_address_equal(const struct sbx_address *a, const struct sbx_address *b);
/* Whether their first `bits` are the same. */
bool sbx_addresses_share(const struct sbx_address *a, const struct sbx_address *b, int bits);

enum sbx_scope {
    SBX_PUBLIC,
    SBX_PRIVATE,
    SBX_LOOPBACK,
    SBX_LINK_LOCAL,
    SBX_RESERVED,
};
enum sbx_scope sbx_address_scope(const struct sbx_address *address);
const char *sbx_scope_name(enum sbx_scope scope);

/* What a translator or a tunnel would turn an IPv6 address into; otherwise the address itself. */
struct sbx_address sbx_address_unwrapped(const struct sbx_address *address);

/* "localhost", which is never looked up: it is sbx_loopbacks. */
bool sbx_is_localhost(const struct sbx_endpoint *endpoint);
