/* Keeps the library's work from reaching the thread that called it. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct shield {
    sigset_t mask;
    int cancel_state;
    bool signal_was_pending;
};

/* Holds back cancellation, and the SIGXFSZ that a write past the file size limit sends. */
void shield_raise(struct shield *shield);

/* With `met_size_limit`, discards that signal first. */
void shield_lower(const struct shield *shield, bool met_size_limit);
