/* Two links, and between them transports that break in the middle of anything. */
#include "unit/support.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/posix/fd.h"
#include "base/thread.h"
#include "wire/posix/link.h"

enum {
    SIZE = 5 << 20, /* more than twice round the backlog */
    PATIENCE_MS = 60000,
};

struct side {
    struct sbx_link link;
    int user;
    int transport;
    enum sbx_link_state state;
    char *received;
    atomic_bool has_all;
};

static char noise[SIZE];

static void open_side(struct side *side)
{
    struct sbx_error err;
    assert_ok(side->user = sbx_link_open(&side->link, &err));
}

static void close_side(struct side *side)
{
    sbx_link_close(&side->link);
    sbx_close_fd(&side->user);
    free(side->received);
}

static void run(void *pointer)
{
    struct side *side = pointer;
    side->state = sbx_link_run(
        &side->link, (struct sbx_transport){side->transport, side->transport, -1, PATIENCE_MS});
    sbx_close_fd(&side->transport);
}

static void send_noise(void *side)
{
    send(((struct side *)side)->user, noise, SIZE, 0);
}

static void receive_noise(void *pointer)
{
    struct side *side = pointer;
    side->received = calloc(1, SIZE);
    recv(side->user, side->received, SIZE, MSG_WAITALL);
    side->has_all = true;
}

/* Passes on `budget` bytes in all, and loses whatever is on its way then. */
static void use_transport(struct side sides[2], size_t budget)
{
    int ends[2][2];
    struct sbx_thread *threads[2];
    for (int i = 0; i < 2; i++) {
        assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends[i]), 0);
        sides[i].transport = ends[i][0];
        assert_int_equal(sbx_thread_start(run, &sides[i], &threads[i], NULL), 0);
    }
    for (int i = 0; budget && !(sides[0].has_all && sides[1].has_all); i = !i) {
        char chunk[30000];
        if (!sbx_wait_readable(ends[i][1], sbx_deadline_in(1)))
            continue;
        ssize_t count = read(ends[i][1], chunk, SBX_MIN(budget, sizeof chunk));
        assert_true(count > 0);
        assert_int_equal(write(ends[!i][1], chunk, (size_t)count), count);
        budget -= (size_t)count;
    }
    for (int i = 0; i < 2; i++) {
        close(ends[i][1]);
        sbx_thread_join(threads[i]);
        assert_int_equal(sides[i].state, SBX_LINK_BROKEN);
    }
}

static void nothing_is_lost_or_repeated(void **state)
{
    (void)state;
    uint64_t seed = 11;
    for (size_t i = 0; i < SIZE; i++)
        noise[i] = (char)next_random(&seed);
    struct side sides[2] = {0};
    struct sbx_thread *users[4];
    for (int i = 0; i < 4; i++) {
        if (i < 2)
            open_side(&sides[i]);
        assert_int_equal(
            sbx_thread_start(i < 2 ? send_noise : receive_noise, &sides[i % 2], &users[i], NULL),
            0);
    }
    int breaks = 0;
    for (; !(sides[0].has_all && sides[1].has_all); breaks++) {
        assert_in_range(breaks, 0, 2000);
        use_transport(sides, next_random(&seed) % (breaks % 2 ? 40 : 600000));
    }
    assert_true(breaks > 20);
    for (int i = 0; i < 4; i++)
        sbx_thread_join(users[i]);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(memcmp(sides[i].received, noise, SIZE), 0);
        close_side(&sides[i]);
    }
}

/* What a new link makes of these bytes, after which the transport is silent. */
static enum sbx_link_state hear(uint64_t confirmed, uint32_t size)
{
    SBX_AUTO(close_side) struct side side = {0};
    SBX_AUTO_BUF struct sbx_buf header = {0};
    int ends[2];
    open_side(&side);
    sbx_buf_add_number(&header, confirmed, 8);
    sbx_buf_add_number(&header, size, 4);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_int_equal(write(ends[1], header.data, header.size), header.size);
    enum sbx_link_state outcome =
        sbx_link_run(&side.link, (struct sbx_transport){ends[0], ends[0], -1, 20});
    close(ends[0]);
    close(ends[1]);
    return outcome;
}

static void silence_breaks_a_transport_and_nonsense_ends_the_link(void **state)
{
    (void)state;
    assert_int_equal(hear(0, 0), SBX_LINK_BROKEN);
    assert_int_equal(hear(0, 5), SBX_LINK_BROKEN);
    assert_int_equal(hear(1, 0), SBX_LINK_OVER);
    assert_int_equal(hear(0, 1 << 20), SBX_LINK_OVER);
}

static void a_user_that_leaves_is_heard_to_the_end(void **state)
{
    (void)state;
    struct side sides[2] = {0};
    struct sbx_thread *other = NULL;
    int ends[2];
    char text[8] = "";
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    for (int i = 0; i < 2; i++) {
        open_side(&sides[i]);
        sides[i].transport = ends[i];
    }
    assert_int_equal(write(sides[0].user, "last", 4), 4);
    sbx_close_fd(&sides[0].user);
    assert_int_equal(sbx_thread_start(run, &sides[1], &other, NULL), 0);
    run(&sides[0]);
    sbx_thread_join(other);
    assert_int_equal(recv(sides[1].user, text, sizeof text, MSG_DONTWAIT), 4);
    assert_string_equal(text, "last");
    for (int i = 0; i < 2; i++) {
        assert_int_equal(sides[i].state, SBX_LINK_OVER);
        close_side(&sides[i]);
    }
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_lost_or_repeated),
        cmocka_unit_test(silence_breaks_a_transport_and_nonsense_ends_the_link),
        cmocka_unit_test(a_user_that_leaves_is_heard_to_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
