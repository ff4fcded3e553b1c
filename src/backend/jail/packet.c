#include "backend/jail/packet.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>

#include "base/text.h"
#include "wire/activity.h"

enum {
    IPV4_HEADER = 20,
    IPV6_HEADER = 40,
    EXTENSION_UNIT = 8,
    TCP_FLAGS_AT = 13,
    UDP_HEADER = 8,
    DNS_PORT = 53,
    DNS_HEADER = 12,
    DNS_IS_NO_QUESTION = 0xF800, /* the answer bit, and the operation */
    LONGEST_LABEL = 63,
    LONGEST_NAME = 253,
};

static const char name_server[] = "10.0.2.3"; /* as in the jail's resolv.conf */

struct envelope {
    char address[INET6_ADDRSTRLEN];
    unsigned protocol;
    struct sbx_reader contents;
};

static unsigned read_16(struct sbx_reader *reader)
{
    return __builtin_bswap16((uint16_t)sbx_read_number(reader, 2));
}

/* Both are false for a later fragment, which the first has spoken for. */

static bool open_ipv4(struct sbx_reader reader, struct envelope *out)
{
    const uint8_t *header = sbx_read_bytes(&reader, IPV4_HEADER);
    size_t size = header ? (size_t)(header[0] & 0x0F) * 4 : 0;
    if (size < IPV4_HEADER || (header[6] & 0x1F) || header[7])
        return false;
    sbx_read_bytes(&reader, size - IPV4_HEADER);
    *out = (struct envelope){.protocol = header[9], .contents = reader};
    return inet_ntop(AF_INET, header + 16, out->address, sizeof out->address);
}

static bool is_extension(unsigned protocol)
{
    return protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_ROUTING ||
           protocol == IPPROTO_DSTOPTS || protocol == IPPROTO_FRAGMENT;
}

static bool open_ipv6(struct sbx_reader reader, struct envelope *out)
{
    const uint8_t *header = sbx_read_bytes(&reader, IPV6_HEADER);
    if (!header)
        return false;
    *out = (struct envelope){.protocol = header[6], .contents = reader};
    const uint8_t *extension = NULL;
    while (is_extension(out->protocol) &&
           (extension = sbx_read_bytes(&out->contents, EXTENSION_UNIT))) {
        if (out->protocol != IPPROTO_FRAGMENT)
            sbx_read_bytes(&out->contents, (size_t)extension[1] * EXTENSION_UNIT);
        else if (extension[2] || (extension[3] & 0xF8))
            return false;
        out->protocol = extension[0];
    }
    return inet_ntop(AF_INET6, header + 24, out->address, sizeof out->address);
}

/* The name in a DNS message's first question, or NULL. */
static json_t *asked_name(struct sbx_reader message)
{
    SBX_AUTO_BUF struct sbx_buf name = {0};
    struct sbx_reader header = message;
    read_16(&header);
    if (read_16(&header) & DNS_IS_NO_QUESTION || read_16(&header) == 0)
        return NULL;
    sbx_read_bytes(&message, DNS_HEADER);
    for (size_t length; (length = (size_t)sbx_read_number(&message, 1));) {
        const char *label = sbx_read_bytes(&message, length);
        if (!label || length > LONGEST_LABEL || name.size > LONGEST_NAME)
            return NULL;
        sbx_buf_add_text(&name, name.size ? "." : "");
        sbx_buf_add_printable(&name, label, length, "");
    }
    return message.failed || !name.size ? NULL : sbx_json_from_text(name.data);
}

/* A jail has no raw sockets. The kernel sends these when it likes, as for a new adapter. */
static bool is_the_kernels(unsigned protocol)
{
    return protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6 || protocol == IPPROTO_IGMP;
}

static bool is_attempt(const struct envelope *envelope)
{
    struct sbx_reader contents = envelope->contents;
    if (envelope->protocol != IPPROTO_TCP)
        return !is_the_kernels(envelope->protocol);
    sbx_read_bytes(&contents, TCP_FLAGS_AT);
    uint64_t flags = sbx_read_number(&contents, 1);
    /* Long options can push the flags out of what was captured, and must not hide the attempt. */
    return contents.failed || (flags & (TH_SYN | TH_ACK)) == TH_SYN;
}

static json_t *protocol_name(unsigned protocol)
{
    return protocol == IPPROTO_TCP   ? json_string("tcp")
           : protocol == IPPROTO_UDP ? json_string("udp")
                                     : sbx_json_format("protocol %u", protocol);
}

void sbx_read_packet(const uint8_t *packet, size_t size, int64_t at, json_t *attempts)
{
    struct sbx_reader reader = {packet, size};
    struct envelope envelope;
    unsigned version = size ? packet[0] >> 4 : 0;
    if (!((version == 4 && open_ipv4(reader, &envelope)) ||
          (version == 6 && open_ipv6(reader, &envelope))) ||
        !is_attempt(&envelope))
        return;

    struct sbx_reader ports = envelope.contents;
    read_16(&ports);
    unsigned port = read_16(&ports);
    sbx_read_bytes(&envelope.contents, UDP_HEADER);
    bool is_dns = envelope.protocol == IPPROTO_UDP && port == DNS_PORT;
    json_t *name = is_dns ? asked_name(envelope.contents) : NULL;
    bool is_plain_lookup = name && sbx_equal(envelope.address, name_server);
    if (name)
        json_array_append_new(attempts,
                              sbx_event_new("lookup", at, 0, json_pack("{s:o}", "name", name)));
    if (is_plain_lookup)
        return;
    json_t *details = json_pack("{s:o, s:s, s:i}", "protocol", protocol_name(envelope.protocol),
                                "address", envelope.address, "port", (int)port);
    json_array_append_new(attempts, sbx_event_new("connection", at, 0, details));
}
