/* The packets are only bytes here: nothing is sent. */
#include "unit/json_text.h"

#include "backend/jail/packet.h"

#define IPV4(fragment, protocol, to) "\x45\0\0\0\0\0" fragment "\x40" protocol "\0\0\x7F\0\0\1" to
#define IPV6(protocol)                                               \
    "\x60\0\0\0\0\0" protocol "\x40\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1" \
    "\x20\x01\x0D\xB8\0\0\0\0\0\0\0\0\0\0\0\1"
#define WHOLE "\x40\0"
#define ELSEWHERE "\xC0\0\2\1"
#define NAME_SERVER "\x0A\0\2\3"
#define TCP_TO_443(flags) "\x80\0\x01\xBB\0\0\0\0\0\0\0\0\x50" flags
#define UDP_TO_53 "\x80\0\0\x35\0\0\0\0"
#define QUESTION "\0\0\1\0\0\1\0\0\0\0\0\0"
#define EXPECT(packet, expected) expect(packet, sizeof(packet) - 1, expected)

static void expect(const char *packet, size_t size, const char *expected)
{
    SBX_AUTO_JSON json_t *attempts = json_array();
    sbx_read_packet((const uint8_t *)packet, size, 0, attempts);
    size_t index = 0;
    json_t *attempt = NULL;
    json_array_foreach(attempts, index, attempt) {
        json_object_del(attempt, "at");
        json_object_del(attempt, "pid");
        json_object_del(attempt, "kind");
    }
    assert_json(attempts, expected);
}

static void only_an_opening_is_a_tcp_attempt(void **state)
{
    (void)state;
    EXPECT(IPV4(WHOLE, "\6", ELSEWHERE) TCP_TO_443("\x02"),
           "[{'protocol': 'tcp', 'address': '192.0.2.1', 'port': 443}]");
    EXPECT(IPV6("\6") TCP_TO_443("\x02"),
           "[{'protocol': 'tcp', 'address': '2001:db8::1', 'port': 443}]");
    EXPECT(IPV4(WHOLE, "\6", ELSEWHERE) TCP_TO_443("\x12"), "[]");
    EXPECT(IPV4(WHOLE, "\6", ELSEWHERE) TCP_TO_443("\x14"), "[]");
    EXPECT(IPV4(WHOLE, "\1", ELSEWHERE) "\3\3\0\0", "[]");
    EXPECT(IPV4(WHOLE, "\x84", ELSEWHERE) "\0\1\0\2",
           "[{'protocol': 'protocol 132', 'address': '192.0.2.1', 'port': 2}]");
}

static void a_question_is_a_lookup(void **state)
{
    (void)state;
    EXPECT(IPV4(WHOLE, "\x11", NAME_SERVER) UDP_TO_53 QUESTION "\2a\n\7invalid\0",
           "[{'name': 'a\\\\n.invalid'}]");
    EXPECT(IPV4(WHOLE, "\x11", ELSEWHERE) UDP_TO_53 QUESTION "\4test\0",
           "[{'name': 'test'}, {'protocol': 'udp', 'address': '192.0.2.1', 'port': 53}]");
}

static void what_is_no_question_is_still_an_attempt(void **state)
{
    (void)state;
    static const char datagram[] = "[{'protocol': 'udp', 'address': '10.0.2.3', 'port': 53}]";
    EXPECT(IPV4(WHOLE, "\x11", NAME_SERVER) UDP_TO_53 QUESTION "\4test", datagram);
    EXPECT(IPV4(WHOLE, "\x11", NAME_SERVER) UDP_TO_53 QUESTION "\xC0\x0C", datagram);
    EXPECT(IPV4(WHOLE, "\x11", NAME_SERVER) UDP_TO_53, datagram);
}

static void a_datagram_in_fragments_counts_once(void **state)
{
    (void)state;
    EXPECT(IPV4("\0\x10", "\x11", ELSEWHERE) UDP_TO_53, "[]");
    EXPECT(IPV6("\x2C") "\x11\0\1\0\0\0\0\0" UDP_TO_53, "[]");
    EXPECT(IPV6("\x2C") "\x11\0\0\1\0\0\0\0" UDP_TO_53,
           "[{'protocol': 'udp', 'address': '2001:db8::1', 'port': 53}]");
    EXPECT("\x45", "[]");
}

static void the_kernels_multicast_reports_are_no_attempts(void **state)
{
    (void)state;
    EXPECT(IPV6("\0") "\x3A\0\5\2\0\0\1\0\x8F\0\0\0", "[]");
    EXPECT(IPV4(WHOLE, "\2", "\xE0\0\0\x16") "\x22\0\0\0", "[]");
}

static void options_hide_no_attempt(void **state)
{
    (void)state;
    EXPECT(IPV6("\0") "\x3C\0\0\0\0\0\0\0\6\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0" TCP_TO_443("\x02"),
           "[{'protocol': 'tcp', 'address': '2001:db8::1', 'port': 443}]");
    EXPECT(IPV6("\x3C") "\6\xFF\0\0\0\0\0\0",
           "[{'protocol': 'tcp', 'address': '2001:db8::1', 'port': 0}]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_an_opening_is_a_tcp_attempt),
        cmocka_unit_test(a_question_is_a_lookup),
        cmocka_unit_test(what_is_no_question_is_still_an_attempt),
        cmocka_unit_test(a_datagram_in_fragments_counts_once),
        cmocka_unit_test(the_kernels_multicast_reports_are_no_attempts),
        cmocka_unit_test(options_hide_no_attempt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
