/* What the pool checks and says before it starts, and what --check adds to that. */
#pragma once

#include "service/config.h"

/* A hosted root that is missing or not writable is a volume left unmounted. Makes nothing. */
MUST_CHECK bool preflight_check_root(const struct settings *settings, struct problem *problem);

/* Sets room aside for the ledger, so that reclaim works even if the disk fills before its first
 * run. */
void preflight_hold_room(const struct settings *settings);

/* If recording is off, says so and why. */
void preflight_report_recording(const struct settings *settings);

/* For --check: warns of a Redis that is down or wrongly set up, and of logs that cannot be opened.
 */
void preflight_warn(const struct config *config);

/* For --check: NAME=value on standard output for each setting, without secrets. */
void preflight_print_settings(const struct config *config);
