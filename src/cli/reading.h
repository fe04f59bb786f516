/* A reading of the root for a command: with progress, an exit status and advice. */
#pragma once

#include <sysexits.h>

#include "cli/workspace.h"
#include "tally/tally.h"

enum { READING_BAD_LEDGER = EX_DATAERR, READING_WRONG_MODE = EX_CONFIG };

/*
 * tally_read, but a missing hosted root is a failure, and so is a root of the other mode. Returns a
 * sysexits code, and unless that is EX_OK a problem that names the root. The tally is to be freed
 * in every case.
 */
MUST_CHECK int reading_take(const struct workspace *workspace, struct tally *tally,
                            struct problem *problem);
