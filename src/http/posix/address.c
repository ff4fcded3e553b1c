#include "http/posix/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/text.h"

#define IPV4(...)                                             \
    {                                                         \
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, __VA_ARGS__ \
    }

enum {
    MAPPED = SBX_MAPPED_BITS,
    LONGEST_LABEL = 63
};

const struct sbx_address sbx_loopbacks[2] = {{{{IPV4(127, 0, 0, 1)}}}, {IN6ADDR_LOOPBACK_INIT}};

struct range {
    uint8_t start[16];
    int bits;
};

/* The first that fits counts, and what none fits is reserved. */
static const struct {
    struct range range;
    enum sbx_scope scope;
} scopes[] = {
    {{IPV4(0), MAPPED + 8}, SBX_RESERVED}, /* Linux takes 0.0.0.0 for the loopback */
    {{IPV4(10), MAPPED + 8}, SBX_PRIVATE},
    {{IPV4(100, 64), MAPPED + 10}, SBX_PRIVATE},
    {{IPV4(127), MAPPED + 8}, SBX_LOOPBACK},
    {{IPV4(168, 63, 129, 16), MAPPED + 32}, SBX_LINK_LOCAL}, /* Azure's host agent */
    {{IPV4(169, 254), MAPPED + 16}, SBX_LINK_LOCAL},
    {{IPV4(172, 16), MAPPED + 12}, SBX_PRIVATE},
    {{IPV4(192, 0, 0), MAPPED + 24}, SBX_RESERVED},
    {{IPV4(192, 168), MAPPED + 16}, SBX_PRIVATE},
    {{IPV4(198, 18), MAPPED + 15}, SBX_PRIVATE},
    {{IPV4(224), MAPPED + 3}, SBX_RESERVED},
    {{IPV4(0), MAPPED}, SBX_PUBLIC},
    {{{[15] = 1}, 128}, SBX_LOOPBACK},
    {{{0xFC}, 7}, SBX_PRIVATE},
    {{{0xFE, 0x80}, 10}, SBX_LINK_LOCAL},
    {{{0xFE, 0xC0}, 10}, SBX_PRIVATE},
    {{{0x20, 0x01, 0, 0}, 32}, SBX_RESERVED}, /* Teredo */
    {{{0x20}, 3}, SBX_PUBLIC},
};

/* NAT64 and 6to4: the IPv4 address follows the prefix. */
static const struct range wrappers[] = {{{0, 0x64, 0xFF, 0x9B}, 96}, {{0x20, 0x02}, 16}};

bool sbx_addresses_share(const struct sbx_address *a, const struct sbx_address *b, int bits)
{
    for (int bit = 0; bit < SBX_MIN(bits, 128); bit++)
        if ((a->in6.s6_addr[bit / 8] ^ b->in6.s6_addr[bit / 8]) & 0x80 >> bit % 8)
            return false;
    return true;
}

static bool is_within(const struct sbx_address *address, const struct range *range)
{
    struct sbx_address start;
    memcpy(&start.in6, range->start, sizeof start.in6);
    return sbx_addresses_share(address, &start, range->bits);
}

struct sbx_address sbx_address_from_ipv4(struct in_addr ipv4)
{
    struct sbx_address address = sbx_loopbacks[0];
    memcpy(address.in6.s6_addr + MAPPED / 8, &ipv4, sizeof ipv4);
    return address;
}

struct sbx_address sbx_address_unwrapped(const struct sbx_address *address)
{
    for (size_t i = 0; i < SBX_COUNT(wrappers); i++) {
        if (is_within(address, &wrappers[i])) {
            struct in_addr ipv4;
            memcpy(&ipv4, address->in6.s6_addr + wrappers[i].bits / 8, sizeof ipv4);
            return sbx_address_from_ipv4(ipv4);
        }
    }
    return *address;
}

bool sbx_address_equal(const struct sbx_address *a, const struct sbx_address *b)
{
    return IN6_ARE_ADDR_EQUAL(&a->in6, &b->in6);
}

enum sbx_scope sbx_address_scope(const struct sbx_address *address)
{
    struct sbx_address inner = sbx_address_unwrapped(address);
    for (size_t i = 0; i < SBX_COUNT(scopes); i++)
        if (is_within(&inner, &scopes[i].range))
            return scopes[i].scope;
    return SBX_RESERVED;
}

const char *sbx_scope_name(enum sbx_scope scope)
{
    static const char *const names[] = {"public", "private", "loopback", "link-local", "reserved"};
    return names[scope];
}

struct sbx_endpoint sbx_endpoint_at(const struct sbx_address *address, int port)
{
    struct sbx_endpoint endpoint = {.port = port, .is_address = true, .address = *address};
    if (IN6_IS_ADDR_V4MAPPED(&address->in6))
        inet_ntop(AF_INET, address->in6.s6_addr + MAPPED / 8, endpoint.host, sizeof endpoint.host);
    else
        inet_ntop(AF_INET6, &address->in6, endpoint.host, sizeof endpoint.host);
    return endpoint;
}

struct sbx_endpoint_text sbx_endpoint_text(const struct sbx_endpoint *endpoint)
{
    struct sbx_endpoint_text out;
    size_t size = (size_t)snprintf(out.text, sizeof out.text,
                                   strchr(endpoint->host, ':') ? "[%s]" : "%s", endpoint->host);
    if (endpoint->port)
        snprintf(out.text + size, sizeof out.text - size, ":%d", endpoint->port);
    return out;
}

static bool parse_port(const char *text, int *out)
{
    int64_t port = 0;
    if (text[strspn(text, "0123456789")] || !sbx_parse_integer(text, &port))
        return false;
    *out = (int)port;
    return port > 0 && port <= UINT16_MAX;
}

static bool has_sound_labels(const char *name)
{
    for (;; name++) {
        size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");
        name += length;
        if (!length || length > LONGEST_LABEL || *name != '.')
            return length && length <= LONGEST_LABEL && !*name;
    }
}

/* Some resolver or proxy could take such a name for an address. */
static bool ends_in_number(const char *name)
{
    const char *dot = strrchr(name, '.');
    const char *label = dot ? dot + 1 : name;
    return sbx_starts_with(label, "0x") ? !label[2 + strspn(label + 2, "0123456789abcdef")]
                                        : !label[strspn(label, "0123456789")];
}

static bool parse_host(const char *text, size_t length, bool is_ipv6, struct sbx_endpoint *out)
{
    length -= !is_ipv6 && length && text[length - 1] == '.';
    if (length > SBX_LONGEST_HOST)
        return false;
    memcpy(out->host, text, length);
    out->host[length] = '\0';
    sbx_to_lower(out->host);

    struct sbx_address address;
    struct in_addr ipv4;
    if (is_ipv6) {
        if (inet_pton(AF_INET6, out->host, &address.in6) != 1)
            return false;
    } else if (has_sound_labels(out->host) && inet_aton(out->host, &ipv4)) {
        address = sbx_address_from_ipv4(ipv4);
    } else {
        return has_sound_labels(out->host) && !ends_in_number(out->host);
    }
    *out = sbx_endpoint_at(&address, out->port);
    return true;
}

bool sbx_parse_endpoint(const char *text, struct sbx_endpoint *out)
{
    *out = (struct sbx_endpoint){0};
    bool is_bracketed = *text == '[';
    if (!is_bracketed && strchr(text, ':') != strrchr(text, ':'))
        return parse_host(text, strlen(text), true, out);
    const char *host = text + is_bracketed;
    size_t length = strcspn(host, is_bracketed ? "]" : ":");
    if (is_bracketed && !host[length])
        return false;
    const char *rest = host + length + is_bracketed;
    return (!*rest || (*rest == ':' && parse_port(rest + 1, &out->port))) &&
           parse_host(host, length, is_bracketed, out);
}

bool sbx_is_localhost(const struct sbx_endpoint *endpoint)
{
    return sbx_equal(endpoint->host, "localhost");
}
