/*
 * Replaces the C library's time() and its calls that rename, unlink and sync files, so that a test
 * can set the clock and kill the code at any change to the disk.
 */
#pragma once

#include <stdbool.h>
#include <time.h>

extern time_t machine_now;

/*
 * Calls `work` in a child process, which dies just before its `step`th rename, unlink or sync,
 * counting from 1. Returns true if `work` finished first, and succeeded.
 */
bool machine_run_until_killed(unsigned step, bool (*work)(const void *), const void *subject);
