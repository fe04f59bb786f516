/*
 * For `usagelogd --check`, which has no earlier schema to compare with as a reload has. It reads
 * what is stored instead.
 */
#pragma once

#include "service/config.h"

/* Warns of events in the logs and the ledger that the configuration's schema does not count. */
void uncounted_warn(const struct config *config);
