/*
 * What a local pool does before it serves. In hosted mode, or while recording is disabled, none of
 * these creates or changes anything.
 */
#pragma once

#include "export/consent.h"
#include "pool/master.h"

/* Checks the settings that only the launch event uses. It makes nothing. */
MUST_CHECK bool launch_check(const struct config *config, struct problem *problem);

/* Compacts a log that is near the cap, and records the launch. A failure is only a warning. */
void launch_record(const struct config *config, const struct line_stamp *stamp);

/* Says whether the export is on, or why not, and returns the exporter or NULL. */
master_companion *launch_choose_companion(const struct settings *settings,
                                          enum consent_access access);
