/* The clock and the disk that the code under test meets. They take the place of the C library's. */
#pragma once

#include <stdbool.h>
#include <time.h>

extern time_t machine_now;

/*
 * Calls `work` in a process that dies at its `step`th change to the disk, from 1. Returns whether
 * it got to the end and succeeded.
 */
bool machine_run_until_killed(unsigned step, bool (*work)(const void *), const void *subject);
