#include "base/task.h"

#include "base/clock.h"
#include "base/thread.h"

enum {
    MOST_IDLE = 4
};

struct sbx_task {
    void (*run)(void *);
    void *argument;
    bool is_detached;
    bool is_done;
    struct sbx_condition done;
};

struct idler {
    struct sbx_task *task;
    struct sbx_condition hired;
};

static struct sbx_mutex mutex;
static struct idler *idlers[MOST_IDLE];
static size_t idler_count;

/* Returns the thread's next task, or NULL if enough are idle. */
static struct sbx_task *finish(struct sbx_task *task)
{
    struct idler self = {0};
    SBX_LOCKED(&mutex);
    task->is_done = true;
    sbx_wake_one(&task->done);
    if (task->is_detached)
        free(task);
    if (idler_count == MOST_IDLE)
        return NULL;
    idlers[idler_count++] = &self;
    while (!self.task)
        sbx_wait(&self.hired, &mutex, SBX_NEVER);
    return self.task; /* NOLINT(clang-analyzer-core.StackAddressEscape): hire() took it back */
}

static void work(void *first)
{
    for (struct sbx_task *task = first; task; task = finish(task))
        task->run(task->argument);
}

static bool hire(struct sbx_task *task)
{
    SBX_LOCKED(&mutex);
    if (!idler_count)
        return false;
    struct idler *idler = idlers[--idler_count];
    idler->task = task;
    sbx_wake_one(&idler->hired);
    return true;
}

int sbx_task_start(void (*run)(void *), void *argument, struct sbx_task **out,
                   struct sbx_error *err)
{
    struct sbx_task *task = malloc(sizeof *task);
    if (!task)
        return sbx_fail_memory(err);
    *task = (struct sbx_task){run, argument, .is_detached = !out};
    if (!hire(task) && sbx_thread_start(work, task, NULL, err) < 0) {
        free(task);
        return -1;
    }
    if (out)
        *out = task;
    return 0;
}

void sbx_task_join(struct sbx_task *task)
{
    SBX_LOCKED(&mutex);
    while (task && !task->is_done)
        sbx_wait(&task->done, &mutex, SBX_NEVER);
    free(task);
}
