/* Works out the figures of one log at a time. */
#pragma once

#include "config/settings.h"
#include "events/visitor_days.h"
#include "figures/section.h"
#include "store/log.h"

struct analyser_options {
    const struct schema *schema;
    unsigned parts;      /* enum figures_part */
    bool links_visitors; /* false if the site's cookies carry no days, and each log is a visitor */
};

/* The options for gathering `parts`, without the dates if USAGE_HISTORY is false. */
struct analyser_options analyser_options_for(const struct settings *settings,
                                             const struct schema *schema, unsigned parts);

/*
 * An analyser belongs to one thread. It caches the lines that it has seen, so later logs are
 * quicker.
 */
struct analyser;

/*
 * `rules` are made from the schema, and `stored` is what the ledger has (tally/unknown.h). All
 * three are borrowed. NULL if memory has run out.
 */
MUST_CHECK struct analyser *analyser_create(struct analyser_options options,
                                            const struct rules *rules,
                                            const struct sections *stored);

/*
 * Reads the first `size` bytes of a log. Its figures replace those of the previous log. `taken_at`
 * is when the log was taken, or 0. Returns 0 or an errno value.
 */
MUST_CHECK int analyser_read(struct analyser *analyser, int fd, off_t size,
                             const struct visitor_days *note, time_t taken_at);

/* Opens, reads and closes a log. Its `status` then has the size that was read. */
MUST_CHECK int analyser_read_log(struct analyser *analyser, struct log *log, time_t taken_at);

/* Of the log that was read. */
const struct figures *analyser_figures(const struct analyser *analyser);

/* As log_error_text, for the errors of these functions and of figures_add too. */
const char *analyser_error_text(int error);

void analyser_free(struct analyser *analyser);
