#include "library/shield.h"

#include <pthread.h>

static void name_signal(sigset_t *set)
{
    sigemptyset(set);
    sigaddset(set, SIGXFSZ);
}

void shield_raise(struct shield *shield)
{
    sigset_t set;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shield->cancel_state);
    name_signal(&set);
    pthread_sigmask(SIG_BLOCK, &set, &shield->mask);
    shield->signal_was_pending =
        sigismember(&shield->mask, SIGXFSZ) && sigpending(&set) == 0 && sigismember(&set, SIGXFSZ);
}

void shield_lower(const struct shield *shield, bool met_size_limit)
{
    if (met_size_limit && !shield->signal_was_pending) {
        sigset_t set;
        name_signal(&set);
        sigtimedwait(&set, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &shield->mask, NULL);
    pthread_setcancelstate(shield->cancel_state, NULL);
}
