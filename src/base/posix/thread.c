#include "base/thread.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <time.h>

#include "base/clock.h"
#include "base/hosted.h"
#include "base/posix/process.h"
#include "base/solo.h"

struct sbx_thread {
    pthread_t native;
    void (*run)(void *);
    void *argument;
    bool detached;
};

static void *enter(void *pointer)
{
    struct sbx_thread *thread = pointer;
    sbx_leave_huddle(false);
    if (sbx_hosted_executable())
        uselocale(newlocale(LC_ALL_MASK, "C", NULL));
    thread->run(thread->argument);
    if (thread->detached)
        free(thread);
    return NULL;
}

/* The signals of a program that has libsbx in it are for that program's own threads. */
static int create(pthread_t *native, struct sbx_thread *thread)
{
    if (!sbx_hosted_executable())
        return pthread_create(native, NULL, enter, thread);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int status = pthread_create(native, NULL, enter, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

int sbx_thread_start(void (*run)(void *), void *argument, struct sbx_thread **out,
                     struct sbx_error *err)
{
    sbx_solo_leave();
    struct sbx_thread *thread = malloc(sizeof *thread);
    if (!thread)
        return sbx_fail_memory(err);
    *thread = (struct sbx_thread){.run = run, .argument = argument, .detached = !out};
    pthread_t native;
    errno = create(&native, thread);
    if (errno) {
        sbx_fail_os(err, "start a thread");
        free(thread);
        return -1;
    }
    if (out) {
        thread->native = native;
        *out = thread;
    } else {
        pthread_detach(native);
    }
    return 0;
}

void sbx_thread_join(struct sbx_thread *thread)
{
    if (thread)
        pthread_join(thread->native, NULL);
    free(thread);
}

void sbx_lock(struct sbx_mutex *mutex)
{
    pthread_mutex_lock(&mutex->native);
}

void sbx_unlock(struct sbx_mutex *mutex)
{
    pthread_mutex_unlock(&mutex->native);
}

bool sbx_wait(struct sbx_condition *condition, struct sbx_mutex *mutex, int64_t deadline)
{
    if (deadline == SBX_NEVER)
        return pthread_cond_wait(&condition->native, &mutex->native) == 0;
    struct timespec end = {.tv_sec = deadline / 1000, .tv_nsec = deadline % 1000 * 1000000};
    return sbx_now() < deadline &&
           pthread_cond_clockwait(&condition->native, &mutex->native, CLOCK_MONOTONIC, &end) == 0;
}

void sbx_wake_all(struct sbx_condition *condition)
{
    pthread_cond_broadcast(&condition->native);
}

void sbx_wake_one(struct sbx_condition *condition)
{
    pthread_cond_signal(&condition->native);
}
