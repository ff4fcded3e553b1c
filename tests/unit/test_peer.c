/* Each side of a channel against another that breaks the rules. */
#include "unit/support.h"

#include "base/clock.h"
#include "base/ipc.h"
#include "wire/peer.h"

/* A side that the test plays by hand, and the real one at the other end. */
struct channel {
    struct sbx_stream *rogue;
    uint32_t sequence;
    struct sbx_stream *real;
    struct sbx_peer *peer;
    struct sbx_call *call; /* number 1 */
};

struct step {
    enum sbx_frame_type type;
    const char *payload;
    uint32_t size;
};

struct misdeed {
    struct step steps[3];
    enum sbx_code code;
    const char *words;
};

#define HELLO                              \
    {                                      \
        SBX_FRAME_HELLO, BYTES("\1\0\0\0") \
    }
#define REQUEST                                           \
    {                                                     \
        SBX_FRAME_REQUEST, BYTES("{\"method\":\"wait\"}") \
    }
#define AUTO_CHANNEL SBX_AUTO(close_channel)

static const char chunk[SBX_LARGEST_CHUNK];

static struct channel open_channel(bool calling)
{
    struct sbx_error err;
    struct sbx_stream *ends[2];
    assert_ok(connection_pair(ends, &err));
    struct channel channel = {.rogue = ends[0], .real = ends[1]};
    if (calling) {
        struct sbx_patience patience = {.deadline =
                                            sbx_deadline_in(120000)}; /* in case of a hang */
        assert_ok(sbx_peer_connect(SBX_TAKE(channel.real), "the rogue", &channel.peer, &err));
        assert_ok(sbx_call_start(channel.peer, "ask", NULL, patience, &channel.call, &err));
    }
    return channel;
}

static void close_channel(struct channel *channel)
{
    sbx_call_close(&channel->call);
    sbx_peer_close(channel->peer);
    sbx_stream_close(&channel->real);
    sbx_stream_close(&channel->rogue);
}

static void play(struct channel *channel, const struct step *steps, size_t count)
{
    for (size_t i = 0; i < count && steps[i].type; i++) {
        uint8_t stream = steps[i].type == SBX_FRAME_EVENT ? SBX_EVENT_STREAM : 0;
        struct sbx_frame frame = {steps[i].type, 1, stream, steps[i].size,
                                  (char *)steps[i].payload};
        sbx_frame_write(channel->rogue, &channel->sequence, &frame, NULL);
    }
}

static void a_caller_names_what_the_server_did_wrong(void **state)
{
    (void)state;
    static const struct misdeed cases[] = {
        {{{SBX_FRAME_HELLO, BYTES("\2\0\0\0")}}, SBX_UNSUPPORTED, "one sbx release"},
        {{{SBX_FRAME_END}}, SBX_INTERNAL, "did not start with its version"},
        {{HELLO, HELLO}, SBX_INTERNAL, "out of turn"},
        {{HELLO, REQUEST}, SBX_INTERNAL, "out of turn"},
        {{HELLO, {SBX_FRAME_CANCEL}}, SBX_INTERNAL, "out of turn"},
        {{HELLO, {SBX_FRAME_REPLY, BYTES("[]")}}, SBX_INTERNAL, "not JSON"},
        {{HELLO, {SBX_FRAME_REPLY, BYTES("{\"result\":1}")}}, SBX_INTERNAL, "no result"},
        {{HELLO, {SBX_FRAME_EVENT, BYTES("{{")}}, SBX_INTERNAL, "broken event"},
        {{HELLO, {SBX_FRAME_END}, {SBX_FRAME_DATA, BYTES("x")}}, SBX_INTERNAL, "after the end"},
        {{HELLO, {SBX_FRAME_CREDIT, BYTES("\1\0\0\0")}}, SBX_INTERNAL, "never received"},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        struct sbx_error err;
        AUTO_CHANNEL struct channel channel = open_channel(true);
        play(&channel, cases[i].steps, SBX_COUNT(cases[i].steps));
        assert_fails(sbx_call_finish(channel.call, NULL, &err), cases[i].code, cases[i].words);
    }
}

static int await_the_end(void *context, struct sbx_call *call, json_t **result,
                         struct sbx_error *err)
{
    (void)context;
    return sbx_call_finish(call, result, err);
}

static void a_server_names_what_the_caller_did_wrong(void **state)
{
    (void)state;
    static const struct misdeed cases[] = {
        {{{SBX_FRAME_HELLO, BYTES("\1\1\0\0")}}, SBX_UNSUPPORTED, "protocol 257"},
        {{REQUEST}, SBX_INTERNAL, "did not start with its version"},
        {{HELLO, {SBX_FRAME_REQUEST, BYTES("{}")}}, SBX_INTERNAL, "no method"},
        {{HELLO, {SBX_FRAME_REQUEST, BYTES("no")}}, SBX_INTERNAL, "no method"},
        {{HELLO, REQUEST, {SBX_FRAME_REPLY, BYTES("{}")}}, SBX_INTERNAL, "out of turn"},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        struct sbx_error err;
        AUTO_CHANNEL struct channel channel = open_channel(false);
        play(&channel, cases[i].steps, SBX_COUNT(cases[i].steps));
        assert_fails(sbx_peer_serve(channel.real, await_the_end, NULL, &err), cases[i].code,
                     cases[i].words);
    }
}

static int answers;

static int count_answer(void *context, struct sbx_call *call, json_t **result,
                        struct sbx_error *err)
{
    (void)context, (void)call, (void)result, (void)err;
    answers++;
    return 0;
}

static int fail_to_get_ready(struct sbx_error *err)
{
    return sbx_fail(err, SBX_NO_CAPACITY, "not ready after %d", answers);
}

static void a_server_that_cannot_get_ready_answers_only_the_first_call(void **state)
{
    (void)state;
    static const struct step steps[] = {HELLO, REQUEST, REQUEST};
    struct sbx_error err;
    AUTO_CHANNEL struct channel channel = open_channel(false);
    play(&channel, steps, SBX_COUNT(steps));
    assert_fails(sbx_peer_serve_at_once(channel.real, count_answer, NULL, fail_to_get_ready, &err),
                 SBX_NO_CAPACITY, "not ready after 1");
    assert_int_equal(answers, 1);
}

static void garbage_fails_this_call_and_later_ones(void **state)
{
    (void)state;
    struct sbx_error err;
    AUTO_CHANNEL struct channel channel = open_channel(true);
    assert_ok(channel.rogue->write(channel.rogue, BYTES("sh: sbx-guest: not found\n"), &err));
    assert_fails(sbx_call_finish(channel.call, NULL, &err), SBX_INTERNAL,
                 "lost the connection to the rogue");
    assert_fails(sbx_peer_ask(channel.peer, "again", NULL, channel.call->patience, NULL, &err),
                 SBX_INTERNAL, "unknown type");
}

static void a_peer_that_vanishes_fails_the_call(void **state)
{
    (void)state;
    struct sbx_error err;
    AUTO_CHANNEL struct channel channel = open_channel(true);
    play(&channel, &(struct step)HELLO, 1);
    sbx_stream_close(&channel.rogue);
    assert_fails(sbx_call_finish(channel.call, NULL, &err), SBX_INTERNAL, "the rogue");
}

static void ignoring_the_window_loses_the_connection(void **state)
{
    (void)state;
    struct sbx_error err;
    AUTO_CHANNEL struct channel channel = open_channel(true);
    play(&channel, &(struct step)HELLO, 1);
    for (int i = 0; i < SBX_WINDOW / SBX_LARGEST_CHUNK; i++)
        play(&channel, &(struct step){SBX_FRAME_DATA, chunk, sizeof chunk}, 1);
    /* Through another call: reading this one would give credit. */
    assert_fails(sbx_peer_ask(channel.peer, "other", NULL, channel.call->patience, NULL, &err),
                 SBX_INTERNAL, "more than it had credit for");
}

static void a_peer_that_stops_reading_cannot_outlast_a_deadline(void **state)
{
    (void)state;
    struct sbx_error err;
    AUTO_CHANNEL struct channel channel = open_channel(true);
    SBX_AUTO_JSON json_t *large = json_pack("{s:o}", "text", sbx_json_format("%*s", 4 << 20, ""));
    struct sbx_patience brief = {.deadline = SBX_NEVER, .silence = 20};
    for (int i = 0; i < 3; i++)
        assert_fails(sbx_peer_ask(channel.peer, "large", large, brief, NULL, &err), SBX_TIMEOUT,
                     "large");
    channel.call->patience = brief;
    assert_fails(sbx_call_write(channel.call, 0, chunk, sizeof chunk, &err), SBX_TIMEOUT, "ask");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_caller_names_what_the_server_did_wrong),
        cmocka_unit_test(a_server_names_what_the_caller_did_wrong),
        cmocka_unit_test(a_server_that_cannot_get_ready_answers_only_the_first_call),
        cmocka_unit_test(garbage_fails_this_call_and_later_ones),
        cmocka_unit_test(a_peer_that_vanishes_fails_the_call),
        cmocka_unit_test(ignoring_the_window_loses_the_connection),
        cmocka_unit_test(a_peer_that_stops_reading_cannot_outlast_a_deadline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
