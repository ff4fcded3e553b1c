#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <locale.h>
#include <signal.h>

#include "base/text.h"
#include "lib/library.h"

const char sbx_executable_name[] = "sbx";

/* sbx ignores these, so that a write fails instead. Here they are held, and dropped afterwards. */
static const int fatal_writes[] = {SIGPIPE, SIGXFSZ};

static _Thread_local struct {
    int depth;
    sigset_t held; /* by us, and not by the host */
    int cancel_state;
    locale_t locale;
} thread;

char *sbx_library_file(void)
{
    Dl_info info;
    struct link_map *module = NULL;
    /* The program itself has no name here. */
    return dladdr1(sbx_executable_name, &info, (void **)&module, RTLD_DL_LINKMAP) && *module->l_name
               ? sbx_copy(module->l_name)
               : sbx_copy("/proc/self/exe");
}

static void hold_signals(void)
{
    sigset_t hosts;
    sigemptyset(&thread.held);
    for (size_t i = 0; i < SBX_COUNT(fatal_writes); i++)
        sigaddset(&thread.held, fatal_writes[i]);
    pthread_sigmask(SIG_BLOCK, &thread.held, &hosts);
    for (size_t i = 0; i < SBX_COUNT(fatal_writes); i++)
        if (sigismember(&hosts, fatal_writes[i]))
            sigdelset(&thread.held, fatal_writes[i]);
}

static void release_signals(void)
{
    while (sigtimedwait(&thread.held, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_UNBLOCK, &thread.held, NULL);
}

void sbx_library_enter(void)
{
    if (++thread.depth != 1)
        return;
    /* Cancelling a thread would skip our clean-up, and leave our locks held. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &thread.cancel_state);
    thread.locale = uselocale(newlocale(LC_ALL_MASK, "C", NULL)); /* a constant, in glibc */
    hold_signals();
}

void sbx_library_leave(void)
{
    if (thread.depth-- != 1)
        return;
    int saved = errno;
    release_signals();
    uselocale(thread.locale);
    pthread_setcancelstate(thread.cancel_state, NULL);
    errno = saved;
}
