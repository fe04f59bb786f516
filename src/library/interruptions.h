/*
 * Blocks the two things by which the library's work could interrupt the program that called it:
 * cancellation of the thread, and the SIGXFSZ that a write past the file size limit sends.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct interruptions {
    sigset_t mask;
    int cancel_state;
    bool signal_was_pending;
};

/* Saves the thread's state, and blocks both. */
void interruptions_block(struct interruptions *saved);

/* Restores that state. With `met_size_limit`, it first discards the SIGXFSZ that the write sent. */
void interruptions_restore(const struct interruptions *saved, bool met_size_limit);
