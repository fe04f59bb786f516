/* A reading of the root for a command: with progress, an exit status and advice. */
#pragma once

#include <sysexits.h>

#include "cli/output.h"
#include "cli/workspace.h"
#include "tally/tally.h"

enum { READING_BAD_LEDGER = EX_DATAERR, READING_WRONG_MODE = EX_CONFIG };

#define READING_ADD_OPTION                                                                         \
    {                                                                                              \
        "add", "PATH",                                                                             \
            "Add the figures of another site: its root, or a file from usagelog snapshot. May be " \
            "repeated."                                                                            \
    }

#define READING_SEALED_OPTION                                                                      \
    {                                                                                              \
        "sealed", NULL,                                                                            \
            "Give only weeks that have ended, and nothing for all time. Such readings are safe "   \
            "to hand out again and again, as they cannot be subtracted."                           \
    }

/*
 * Asks for `parts` (enum figures_part) of the root and of each site that --add names. "add" must be
 * the first of the command's `repeating` options.
 */
struct tally_wants reading_wants(const struct invocation *invocation, unsigned parts);

/*
 * tally_read, but a missing hosted root is a failure, and so is a root of the other mode. Returns a
 * sysexits code, and unless that is EX_OK a problem that names the root or the added site. The
 * tally is to be freed in every case.
 */
MUST_CHECK int reading_take(const struct workspace *workspace, struct tally_wants wants,
                            struct tally *tally, struct problem *problem);

/*
 * As reading_take, for a result that goes to `output`. It also fails if a hosted root is empty
 * while the file that would be replaced has figures. `format` is as in cli/previous_output.h.
 */
MUST_CHECK int reading_take_for(const struct output *output, const char *format,
                                const struct workspace *workspace, struct tally_wants wants,
                                struct tally *tally, struct problem *problem);
