/* Calls between two sides that keep the rules. For those that do not, see test_peer.c. */
#include "unit/support.h"

#include "base/clock.h"
#include "base/ipc.h"
#include "base/text.h"
#include "wire/peer.h"

/* The deadline only turns a hang into a failure. */
#define PATIENT ((struct sbx_patience){.deadline = sbx_deadline_in(120000)})

struct fixture {
    struct sbx_stream *ends[2];
    struct sbx_thread *server;
    struct sbx_peer *peer;
    atomic_int cancelled; /* handlers that saw it */
};

/* Sends each stream and event back, and replies with the parameters once stream 0 ends. */
static int mirror(struct sbx_call *call, json_t **result, struct sbx_error *err)
{
    struct sbx_message got = {0};
    while (got.kind != SBX_MESSAGE_END)
        if (sbx_call_next(call, &got, err) < 0 ||
            (got.json ? sbx_call_event(call, got.json, err)
                      : sbx_call_write(call, got.stream, got.data, got.size, err)) < 0)
            return -1;
    *result = json_incref(sbx_call_params(call));
    return 0;
}

static void wake(void *condition)
{
    sbx_wake_all(condition);
}

/* Says that it has started, then reads nothing until it is cancelled. */
static int stick(struct fixture *fixture, struct sbx_call *call, struct sbx_error *err)
{
    struct sbx_cancel *cancel = sbx_call_cancellation(call);
    struct sbx_condition changed = {0};
    struct sbx_cancel_watch watch = {wake, &changed};
    sbx_cancel_watch(cancel, &watch);
    sbx_call_event(call, sbx_call_params(call), NULL);
    sbx_lock(&cancel->mutex);
    while (!cancel->requested)
        sbx_wait(&changed, &cancel->mutex, SBX_NEVER);
    sbx_unlock(&cancel->mutex);
    sbx_cancel_unwatch(cancel, &watch);
    fixture->cancelled++;
    return sbx_cancel_check(cancel, err);
}

static int handle(void *fixture, struct sbx_call *call, json_t **result, struct sbx_error *err)
{
    const char *method = sbx_call_method(call);
    if (sbx_equal(method, "mirror"))
        return mirror(call, result, err);
    if (sbx_equal(method, "stick"))
        return stick(fixture, call, err);
    if (sbx_equal(method, "fail")) {
        sbx_fail(err, SBX_DENIED, "not today");
        return sbx_hint(err, "tomorrow");
    }
    if (sbx_equal(method, "boast"))
        *result = json_pack("{s:o}", "text", sbx_json_format("%*s", SBX_LARGEST_MESSAGE, ""));
    if (sbx_equal(method, "echo"))
        *result = json_incref(sbx_call_params(call));
    return 0;
}

static void serve(void *argument)
{
    struct fixture *fixture = argument;
    sbx_peer_serve(fixture->ends[1], handle, fixture, NULL);
}

static int start_server(void **state)
{
    struct fixture *fixture = *state = calloc(1, sizeof *fixture);
    if (!fixture || connection_pair(fixture->ends, NULL) < 0 ||
        sbx_thread_start(serve, fixture, &fixture->server, NULL) < 0)
        return -1;
    return sbx_peer_connect(fixture->ends[0], "the server", &fixture->peer, NULL);
}

static void hang_up(struct fixture *fixture)
{
    sbx_peer_close(SBX_TAKE(fixture->peer));
    sbx_thread_join(SBX_TAKE(fixture->server));
    sbx_stream_close(&fixture->ends[1]);
}

static int stop_server(void **state)
{
    SBX_AUTO_FREE struct fixture *fixture = *state;
    hang_up(fixture);
    return 0;
}

#define test_with_server(test) cmocka_unit_test_setup_teardown(test, start_server, stop_server)

static struct sbx_call *start(struct fixture *fixture, const char *method,
                              struct sbx_patience patience)
{
    struct sbx_error err;
    struct sbx_call *call = NULL;
    assert_ok(sbx_call_start(fixture->peer, method, NULL, patience, &call, &err));
    return call;
}

static struct sbx_message expect(struct sbx_call *call, enum sbx_message_kind kind)
{
    struct sbx_error err;
    struct sbx_message message = {0};
    assert_ok(sbx_call_next(call, &message, &err));
    assert_int_equal(message.kind, kind);
    return message;
}

static bool echoes(struct sbx_peer *peer, const json_t *params)
{
    SBX_AUTO_JSON json_t *result = NULL;
    return sbx_peer_ask(peer, "echo", params, PATIENT, &result, NULL) == 0 &&
           json_equal(result, params);
}

static void assert_still_answers(struct fixture *fixture)
{
    SBX_AUTO_JSON json_t *any_text =
        json_pack("{s:o}", "text", sbx_json_from_bytes(BYTES("ü\0\xFF")));
    assert_true(echoes(fixture->peer, any_text));
}

static void results_and_errors_come_back(void **state)
{
    struct fixture *fixture = *state;
    struct sbx_error err;
    SBX_AUTO_JSON json_t *result = NULL;
    assert_ok(sbx_peer_ask(fixture->peer, "nothing", NULL, PATIENT, &result, &err));
    assert_true(json_is_object(result) && json_object_size(result) == 0);
    assert_fails(sbx_peer_ask(fixture->peer, "fail", NULL, PATIENT, NULL, &err), SBX_DENIED,
                 "not today");
    assert_string_equal(err.hint, "tomorrow");
    assert_still_answers(fixture);
}

static void a_message_past_the_limit_fails_only_its_call(void **state)
{
    struct fixture *fixture = *state;
    struct sbx_error err;
    SBX_AUTO_JSON json_t *huge =
        json_pack("{s:o}", "text", sbx_json_format("%*s", SBX_LARGEST_MESSAGE, ""));
    SBX_AUTO_CALL struct sbx_call *call = start(fixture, "mirror", PATIENT);
    assert_fails(sbx_peer_ask(fixture->peer, "echo", huge, PATIENT, NULL, &err),
                 SBX_INVALID_REQUEST, "limit");
    assert_fails(sbx_peer_ask(fixture->peer, "boast", NULL, PATIENT, NULL, &err),
                 SBX_INVALID_REQUEST, "limit");
    assert_fails(sbx_call_event(call, huge, &err), SBX_INTERNAL, "too large");
    assert_fails(sbx_call_write(call, 200, "x", 1, &err), SBX_INTERNAL, "no stream 200");
    assert_still_answers(fixture);
}

static void messages_keep_their_order(void **state)
{
    struct sbx_error err;
    SBX_AUTO_JSON json_t *event = json_pack("{s:i}", "step", 1);
    SBX_AUTO_CALL struct sbx_call *call = start(*state, "mirror", PATIENT);
    assert_ok(sbx_call_write(call, 2, "x", 1, &err));
    assert_ok(sbx_call_event(call, event, &err));
    assert_ok(sbx_call_end(call, 0, &err));
    struct sbx_message data = expect(call, SBX_MESSAGE_DATA);
    assert_true(data.stream == 2 && data.size == 1 && *data.data == 'x');
    assert_true(json_equal(expect(call, SBX_MESSAGE_EVENT).json, event));
    expect(call, SBX_MESSAGE_REPLY);
    assert_fails(sbx_call_write(call, 1, "x", 1, &err), SBX_INTERNAL, "answered before");
}

static void an_error_is_never_the_end_of_a_stream(void **state)
{
    struct sbx_error err;
    char byte = 0;
    SBX_AUTO_CALL struct sbx_call *call = start(*state, "fail", PATIENT);
    struct sbx_call_stream adapter = sbx_call_as_stream(call);
    for (int i = 0; i < 2; i++)
        assert_fails((int)adapter.stream.read(&adapter.stream, &byte, 1, &err), SBX_DENIED,
                     "not today");
}

struct caller {
    struct sbx_peer *peer;
    struct sbx_thread *thread;
    int number;
    int echoed;
};

static void call_often(void *argument)
{
    struct caller *caller = argument;
    for (int i = 0; i < 100; i++) {
        SBX_AUTO_JSON json_t *params = json_pack("{s:i, s:i}", "caller", caller->number, "call", i);
        caller->echoed += echoes(caller->peer, params);
    }
}

static void concurrent_callers_get_their_own_replies(void **state)
{
    struct fixture *fixture = *state;
    struct sbx_error err;
    struct caller callers[8];
    for (size_t i = 0; i < SBX_COUNT(callers); i++) {
        callers[i] = (struct caller){.peer = fixture->peer, .number = (int)i};
        assert_ok(sbx_thread_start(call_often, &callers[i], &callers[i].thread, &err));
    }
    for (size_t i = 0; i < SBX_COUNT(callers); i++)
        sbx_thread_join(callers[i].thread);
    for (size_t i = 0; i < SBX_COUNT(callers); i++)
        assert_int_equal(callers[i].echoed, 100);
}

static void stuck_calls_block_no_other_up_to_the_limit(void **state)
{
    struct fixture *fixture = *state;
    struct sbx_error err;
    struct sbx_call *calls[256];
    for (size_t i = 0; i < SBX_COUNT(calls); i++) {
        assert_still_answers(fixture);
        calls[i] = start(fixture, "stick", PATIENT);
    }
    assert_fails(sbx_peer_ask(fixture->peer, "echo", NULL, PATIENT, NULL, &err), SBX_NO_CAPACITY,
                 "256");
    sbx_peer_interrupt(fixture->peer);
    for (size_t i = 0; i < SBX_COUNT(calls); i++) {
        assert_fails(sbx_call_finish(calls[i], NULL, &err), SBX_INTERNAL, "the server");
        sbx_call_close(&calls[i]);
    }
    hang_up(fixture);
    assert_int_equal(fixture->cancelled, SBX_COUNT(calls));
}

static void a_full_stream_holds_up_nothing_else(void **state)
{
    static const char chunk[SBX_LARGEST_CHUNK - SBX_FRAME_COST];
    struct sbx_error err;
    SBX_AUTO_CALL struct sbx_call *call = start(*state, "stick", PATIENT);
    for (int stream = 0; stream < SBX_DATA_STREAMS; stream++) {
        for (int i = 0; i < SBX_WINDOW / SBX_LARGEST_CHUNK; i++)
            assert_ok(sbx_call_write(call, stream, chunk, sizeof chunk, &err));
        assert_still_answers(*state);
    }
    call->patience.silence = 20;
    assert_fails(sbx_call_write(call, 0, "x", 1, &err), SBX_TIMEOUT, "stick");
    assert_still_answers(*state);
}

static void request_cancellation(void *cancel)
{
    sbx_cancel_request(cancel);
}

static void cancelling_ends_the_wait_and_reaches_the_handler(void **state)
{
    struct fixture *fixture = *state;
    struct sbx_error err;
    struct sbx_cancel cancel = {0};
    struct sbx_thread *thread = NULL;
    struct sbx_patience patience = {&cancel, PATIENT.deadline};
    SBX_AUTO_CALL struct sbx_call *call = start(fixture, "stick", patience);
    expect(call, SBX_MESSAGE_EVENT);
    assert_ok(sbx_thread_start(request_cancellation, &cancel, &thread, &err));
    assert_fails(sbx_call_finish(call, NULL, &err), SBX_CANCELLED, "interrupted");
    sbx_thread_join(thread);
    sbx_call_close(&call);
    while (!fixture->cancelled && sbx_time_left(patience.deadline))
        assert_still_answers(fixture);
    assert_int_equal(fixture->cancelled, 1);
    assert_fails(sbx_call_start(fixture->peer, "echo", NULL, patience, &call, &err), SBX_CANCELLED,
                 "interrupted");
}

static void a_time_out_says_what_it_waited_for(void **state)
{
    struct fixture *fixture = *state;
    struct sbx_patience limits[] = {{.deadline = sbx_deadline_in(20)},
                                    {.deadline = SBX_NEVER, .silence = 20}};
    for (size_t i = 0; i < SBX_COUNT(limits); i++) {
        struct sbx_error err;
        assert_fails(sbx_peer_ask(fixture->peer, "stick", NULL, limits[i], NULL, &err), SBX_TIMEOUT,
                     "the server to answer \"stick\"");
    }
    assert_still_answers(fixture);
}

struct upload {
    struct sbx_call *call;
    struct sbx_buf bytes;
};

static void upload_in_pieces(void *argument)
{
    struct upload *upload = argument;
    uint64_t seed = 2;
    for (size_t done = 0, size = 0; done < upload->bytes.size; done += size) {
        size = 1 + next_random(&seed) % 200000;
        size = SBX_MIN(size, upload->bytes.size - done);
        sbx_call_write(upload->call, 0, upload->bytes.data + done, size, NULL);
    }
    sbx_call_end(upload->call, 0, NULL);
}

static void a_large_transfer_is_intact_both_ways(void **state)
{
    struct sbx_error err;
    struct sbx_thread *thread = NULL;
    struct upload upload = {start(*state, "mirror", PATIENT)};
    for (uint64_t seed = 1; upload.bytes.size < 12 * SBX_WINDOW;)
        sbx_buf_add_number(&upload.bytes, next_random(&seed), 4);
    SBX_AUTO_FREE char *returned = malloc(upload.bytes.size);
    struct sbx_call_stream adapter = sbx_call_as_stream(upload.call);
    assert_ok(sbx_thread_start(upload_in_pieces, &upload, &thread, &err));
    int status = sbx_stream_read_exactly(&adapter.stream, returned, upload.bytes.size, &err);
    sbx_thread_join(thread);
    assert_ok(status);
    assert_int_equal(memcmp(returned, upload.bytes.data, upload.bytes.size), 0);
    assert_int_equal(adapter.stream.read(&adapter.stream, returned, 1, &err), 0);
    sbx_call_close(&upload.call);
    sbx_buf_free(&upload.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_with_server(results_and_errors_come_back),
        test_with_server(a_message_past_the_limit_fails_only_its_call),
        test_with_server(messages_keep_their_order),
        test_with_server(an_error_is_never_the_end_of_a_stream),
        test_with_server(concurrent_callers_get_their_own_replies),
        test_with_server(stuck_calls_block_no_other_up_to_the_limit),
        test_with_server(a_full_stream_holds_up_nothing_else),
        test_with_server(cancelling_ends_the_wait_and_reaches_the_handler),
        test_with_server(a_time_out_says_what_it_waited_for),
        test_with_server(a_large_transfer_is_intact_both_ways),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
