/*
 * All that the export sends, as OTLP/HTTP JSON. Its shape is a privacy control: a change here
 * fails tests/system/export/test_payload.py, and calls for a privacy review.
 */
#pragma once

#include "tally/tally.h"

/*
 * One line of JSON, to free, or NULL if memory ran out. A tally with scan errors gives its gauges
 * alone, since a receiver would take a counter that is too low for a reset. `now_ms` is Unix time.
 */
char *payload_build(const struct tally *tally, const char *machine_id, uint64_t now_ms);
