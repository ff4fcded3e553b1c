/* What a program can notice of the library in it: threads, signals, children and descriptors. */
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

enum {
    THREADS = 8,
    ROUNDS = 5
};

static sbx_engine *engine;
static sbx_sandbox *shared;
static sem_t started;

static void *echo_in_turn(void *name)
{
    sbx_sandbox *own = sbx_sandbox_create(engine, NULL, NULL);
    for (int round = 0; round < 2 * ROUNDS; round++) {
        sbx_sandbox *box = round % 2 ? own : shared;
        sbx_result *ran = sbx_sandbox_exec(box, SBX_WORDS("--", "printf", name), NULL);
        CHECK(is(sbx_result_text(ran, "stdout"), name) && status_of(ran) == 0);
        CHECK(!sbx_sandbox_call(box, name, NULL, NULL) && strstr(sbx_error_message(), name));
    }
    CHECK(status_of(sbx_sandbox_destroy(own)) == 0);
    return NULL;
}

static bool tell_started(void *user, int stream, const char *data, size_t size)
{
    (void)user, (void)stream, (void)data, (void)size;
    return sem_post(&started) == 0;
}

static void *run_until_cancelled(void *unused)
{
    CHECK(
        !sbx_sandbox_exec(shared, SBX_WORDS("echo; sleep 600"), SBX_HOOKS(.output = tell_started)));
    CHECK(is(sbx_error_code(), "cancelled"));
    return unused;
}

static pthread_t start_endless_command(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run_until_cancelled, NULL) == 0 && sem_wait(&started) == 0);
    return thread;
}

void use_from_threads(const char *unused)
{
    (void)unused;
    engine = sbx_engine_open(NULL);
    shared = sbx_sandbox_create(engine, NULL, NULL);
    pthread_t threads[THREADS];
    char names[THREADS][32];
    for (int i = 0; i < THREADS; i++) {
        snprintf(names[i], sizeof names[i], "thread-%d", i);
        CHECK(pthread_create(&threads[i], NULL, echo_in_turn, names[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    sem_init(&started, 0, 0);
    pthread_t endless = start_endless_command();
    sbx_sandbox_cancel(shared);
    pthread_join(endless, NULL);
    endless = start_endless_command();
    sbx_engine_cancel(engine);
    pthread_join(endless, NULL);
    endless = start_endless_command();
    sbx_result *evaluation = sbx_sandbox_destroy(shared);
    pthread_join(endless, NULL);
    CHECK(sbx_result_number(evaluation, 0, "stats.commands") == THREADS * ROUNDS + 3);
    sbx_result_free(evaluation);
    sbx_engine_close(engine);
}

static atomic_int signals;

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static void add_listing(FILE *out, const char *path)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        fprintf(out, "%s/%s\n", path, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

static char *describe_process(void)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    char line[4096];
    FILE *status = fopen("/proc/thread-self/status", "re");
    while (fgets(line, sizeof line, status))
        if (strstr(line, "Umask:") || (!strncmp(line, "Sig", 3) && line[3] != 'Q'))
            fputs(line, out);
    fclose(status);
    add_listing(out, "/proc/self/fd");
    fprintf(out, "%s\n", getcwd(line, sizeof line));
    for (char **variable = environ; *variable; variable++)
        fprintf(out, "%s\n", *variable);
    fclose(out);
    return text;
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* A supervisor that dies, and a judge that reads nothing, each leave a write with no reader. */
static void lose_readers(void)
{
    sbx_sandbox *box = sbx_sandbox_create(engine, NULL, NULL);
    /* It would be delivered to any thread of the library's that did not block it. */
    sigset_t user;
    sigemptyset(&user);
    sigaddset(&user, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &user, NULL);
    kill(getpid(), SIGUSR1);
    static char task[100000];
    memset(task, 'x', sizeof task - 1);
    sbx_result_free(
        sbx_sandbox_call(box, "eval", SBX_WORDS("--judge", "true", "--task", task), NULL));
    CHECK(sigwaitinfo(&user, NULL) == SIGUSR1);
    pthread_sigmask(SIG_UNBLOCK, &user, NULL);

    sbx_result *status = sbx_sandbox_call(box, "status", NULL, NULL);
    pid_t supervisor = (pid_t)sbx_result_number(status, 0, "supervisor_pid");
    CHECK(status_of(status) == 0 && supervisor > 1 && kill(supervisor, SIGKILL) == 0);
    CHECK(!sbx_sandbox_exec(box, SBX_WORDS("sleep 600"), NULL));
    sbx_result_free(sbx_sandbox_destroy(box));
}

void stay_undisturbed(const char *workspace)
{
    pthread_t first; /* glibc sets up signals of its own for it */
    CHECK(pthread_create(&first, NULL, do_nothing, NULL) == 0 && pthread_join(first, NULL) == 0);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGCHLD, count_signal);
    char *before = describe_process();

    work_in_a_sandbox(workspace);
    CHECK(signals == 0);
    engine = sbx_engine_open(NULL);
    lose_readers();
    signal(SIGCHLD, SIG_IGN);
    CHECK(status_of(sbx_engine_call(engine, "job", SBX_WORDS("--workspace", workspace, "exit 3"),
                                    NULL)) == 3);
    signal(SIGCHLD, count_signal);
    sbx_engine_close(engine);

    char *after = describe_process();
    if (!is(after, before))
        fail(before, 0, after);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
    free(before);
    free(after);
}
