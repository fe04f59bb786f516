/*
 * For `usagelogd --check`. A reload can compare the new schema with the old one. --check has no old
 * one, so it compares the schema with the stored lines.
 */
#pragma once

#include "service/config.h"

/* Warns of events in the logs and the ledger that the configuration's schema does not count. */
void uncounted_warn(const struct config *config);
