/*
 * A note is the file .visitor, beside the log of a returning visitor. It has the days for which the
 * visitor's earlier logs have already counted them. It is written under the log's lock and before
 * the log's first line, so a reader that has seen a line finds the note complete. A function that
 * returns an int gives 0 or an errno value.
 */
#pragma once

#include "events/visitor_days.h"
#include "store/log.h"

/* For a log that is locked and empty. */
MUST_CHECK int note_write(const struct log *log, const struct visitor_days *days);

/* Makes the note's content durable, if there is one. log_sync does the same for its name. */
MUST_CHECK int note_sync(const struct log *log);

/* With no note, or a damaged one, nothing is known. */
MUST_CHECK int note_read(const struct log *log, struct visitor_days *days);
