/* What the pool checks and says before it starts, and what --check adds to that. */
#pragma once

#include "service/config.h"

/* Fails if a hosted root is missing or not writable, as on an unmounted volume. Makes nothing. */
MUST_CHECK bool preflight_check_root(const struct settings *settings, struct problem *problem);

/* Reserves disk space for the ledger, so that even the first reclaim works on a full disk. */
void preflight_hold_room(const struct settings *settings);

/* If recording is off, says so and why. */
void preflight_report_recording(const struct settings *settings);

/*
 * For --check: warns of a Redis that is down or misconfigured, and of logs that cannot be opened.
 */
void preflight_warn(const struct config *config);

/* For --check: NAME=value on standard output for each setting, without secrets. */
void preflight_print_settings(const struct config *config);
