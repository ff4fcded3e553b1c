/* The signals that interrupt sbx: they are blocked everywhere, and one thread waits for them. */
#include <signal.h>
#include <unistd.h>

#include "base/diversion.h"
#include "base/posix/process.h"
#include "base/solo.h"
#include "base/system.h"
#include "base/terminal.h"

static sigset_t interrupting_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGQUIT);
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGUSR2);
    sigaddset(&signals, SIGWINCH);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
        sigaddset(&signals, SIGHUP);
    return signals;
}

static void await_interrupts(void *cancel)
{
    sigset_t signals = interrupting_signals();
    for (int number = 0; sigwait(&signals, &number) == 0;) {
        if (sbx_signal_is_diverted(number) || number == SIGWINCH)
            continue;
        if (sbx_cancel_check(cancel, NULL) < 0 || number == SIGQUIT) {
            sbx_terminal_set_raw(false);
            _exit(128 + number);
        }
        sbx_cancel_request(cancel);
    }
}

static void mask_interrupts(int how)
{
    sigset_t signals = interrupting_signals();
    pthread_sigmask(how, &signals, NULL);
}

void sbx_cancel_on_interrupt(struct sbx_cancel *cancel)
{
    mask_interrupts(SIG_BLOCK);
    if (sbx_thread_start(await_interrupts, cancel, NULL, NULL) < 0)
        mask_interrupts(SIG_UNBLOCK);
}

/* Set while the process is solo, and so only ever changed by its one thread. */
static struct sbx_cancel *cancel_later;

void sbx_solo_begin(struct sbx_cancel *cancel)
{
    mask_interrupts(SIG_BLOCK);
    cancel_later = cancel;
}

void sbx_solo_end(void)
{
    if (sbx_is_solo())
        mask_interrupts(SIG_UNBLOCK);
    sbx_forget_solo();
}

bool sbx_is_solo(void)
{
    return cancel_later;
}

void sbx_solo_leave(void)
{
    if (sbx_is_solo())
        sbx_cancel_on_interrupt(SBX_TAKE(cancel_later));
}

void sbx_forget_solo(void)
{
    if (sbx_is_solo())
        cancel_later = NULL;
}
