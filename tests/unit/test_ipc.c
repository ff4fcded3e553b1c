#include "unit/support.h"

#include "base/ipc.h"
#include "base/system.h"
#include "base/text.h"

static void assert_carries(struct sbx_stream *from, struct sbx_stream *to, char byte)
{
    struct sbx_error err;
    char arrived = 0;
    assert_ok(from->write(from, &byte, 1, &err));
    assert_ok(sbx_stream_read_exactly(to, &arrived, 1, &err));
    assert_int_equal(arrived, byte);
}

static void clients_get_a_connection_each(void **state)
{
    struct sbx_error err;
    struct sbx_listener *listener = NULL;
    struct sbx_stream *clients[3] = {0};
    struct sbx_stream *servers[3] = {0};
    assert_ok(sbx_listen(*state, &listener, &err));
    for (size_t i = 0; i < SBX_COUNT(clients); i++) {
        assert_ok(sbx_connect(*state, &clients[i], &err));
        assert_ok(sbx_accept(listener, &servers[i], &err));
    }
    sbx_listener_close(listener);
    for (size_t i = 0; i < SBX_COUNT(clients); i++) {
        assert_carries(clients[i], servers[i], (char)('a' + i));
        assert_carries(servers[i], clients[i], (char)('A' + i));
        sbx_stream_close(&clients[i]);
        sbx_stream_close(&servers[i]);
    }
}

static void nobody_is_listening(void **state)
{
    struct sbx_error err;
    struct sbx_listener *listener = NULL;
    SBX_AUTO_STREAM struct sbx_stream *client = NULL;
    assert_fails(sbx_connect(*state, &client, &err), SBX_NOT_FOUND, "control");
    assert_ok(sbx_listen(*state, &listener, &err));
    sbx_listener_close(listener);
    assert_fails(sbx_connect(*state, &client, &err), SBX_NOT_FOUND, "control");
}

static void interrupt_listener(void *listener)
{
    sbx_listener_interrupt(listener);
}

static void an_interruption_ends_accepting(void **state)
{
    struct sbx_error err;
    struct sbx_listener *listener = NULL;
    struct sbx_thread *thread = NULL;
    SBX_AUTO_STREAM struct sbx_stream *server = NULL;
    assert_ok(sbx_listen(*state, &listener, &err));
    assert_ok(sbx_thread_start(interrupt_listener, listener, &thread, &err));
    assert_fails(sbx_accept(listener, &server, &err), SBX_CANCELLED, "interrupted");
    sbx_thread_join(thread);
    sbx_listener_close(listener);
}

static void an_interruption_turns_waiting_clients_away(void **state)
{
    struct sbx_error err;
    struct sbx_listener *listener = NULL;
    SBX_AUTO_STREAM struct sbx_stream *client = NULL;
    SBX_AUTO_STREAM struct sbx_stream *server = NULL;
    assert_ok(sbx_listen(*state, &listener, &err));
    assert_ok(sbx_connect(*state, &client, &err));
    sbx_listener_interrupt(listener);
    assert_fails(sbx_accept(listener, &server, &err), SBX_CANCELLED, "interrupted");
    sbx_listener_close(listener);
}

static void write_until_it_fails(void *argument)
{
    static const char plenty[1 << 20];
    struct sbx_stream *stream = argument;
    while (stream->write(stream, plenty, sizeof plenty, NULL) == 0)
        continue;
}

static void an_interruption_ends_writing_and_reading(void **state)
{
    (void)state;
    struct sbx_error err;
    struct sbx_stream *ends[2];
    struct sbx_thread *thread = NULL;
    char byte = 0;
    assert_ok(connection_pair(ends, &err));
    assert_ok(sbx_thread_start(write_until_it_fails, ends[0], &thread, &err));
    assert_int_equal(ends[1]->read(ends[1], &byte, 1, &err), 1);
    ends[0]->interrupt(ends[0]);
    sbx_thread_join(thread);
    assert_int_equal(ends[0]->read(ends[0], &byte, 1, &err), 0);
    sbx_stream_close(&ends[0]);
    sbx_stream_close(&ends[1]);
}

static int answer_the_spawner(void)
{
    SBX_AUTO_STREAM struct sbx_stream *spawner = NULL;
    char word[4];
    return sbx_connection_to_spawner(&spawner, NULL) < 0 ||
           sbx_stream_read_exactly(spawner, word, sizeof word, NULL) < 0 ||
           spawner->write(spawner, word, sizeof word, NULL) < 0;
}

static void a_spawned_process_answers_and_leaves(void **state)
{
    (void)state;
    struct sbx_error err;
    SBX_AUTO_STREAM struct sbx_stream *child = NULL;
    char word[5] = "";
    assert_ok(sbx_spawn_self("spawned copy", false, &child, &err));
    assert_ok(child->write(child, "ping", 4, &err));
    assert_ok(sbx_stream_read_exactly(child, word, 4, &err));
    assert_string_equal(word, "ping");
    assert_fails(sbx_stream_read_exactly(child, word, 1, &err), SBX_INTERNAL, "ended early");
    assert_int_equal(child->write(child, "ping", 4, &err), -1);
}

int main(int argc, char **argv)
{
    if (argc == 2 && sbx_equal(argv[1], "spawned copy"))
        return answer_the_spawner();
    const struct CMUnitTest tests[] = {
        test_in_folder(clients_get_a_connection_each),
        test_in_folder(nobody_is_listening),
        test_in_folder(an_interruption_ends_accepting),
        test_in_folder(an_interruption_turns_waiting_clients_away),
        cmocka_unit_test(an_interruption_ends_writing_and_reading),
        cmocka_unit_test(a_spawned_process_answers_and_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
