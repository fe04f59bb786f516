#include "library/interruptions.h"

#include <pthread.h>

static void set_to_size_signal(sigset_t *set)
{
    sigemptyset(set);
    sigaddset(set, SIGXFSZ);
}

void interruptions_block(struct interruptions *saved)
{
    sigset_t set;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved->cancel_state);
    set_to_size_signal(&set);
    pthread_sigmask(SIG_BLOCK, &set, &saved->mask);
    saved->signal_was_pending =
        sigismember(&saved->mask, SIGXFSZ) && sigpending(&set) == 0 && sigismember(&set, SIGXFSZ);
}

void interruptions_restore(const struct interruptions *saved, bool met_size_limit)
{
    if (met_size_limit && !saved->signal_was_pending) {
        sigset_t set;
        set_to_size_signal(&set);
        sigtimedwait(&set, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
    pthread_setcancelstate(saved->cancel_state, NULL);
}
