/* Works out the figures of one log at a time, and adds them to others whole or not at all. */
#pragma once

#include "config/settings.h"
#include "events/schema.h"
#include "events/visitor_days.h"
#include "figures/figures.h"
#include "store/log.h"

struct digest_rules {
    const struct schema *schema;
    unsigned parts;      /* enum figures_part */
    bool links_visitors; /* false if the site's cookies carry no days, and each log is a visitor */
};

/* The rules for gathering `parts` as far as the settings allow. */
struct digest_rules digest_rules_for(const struct settings *settings, const struct schema *schema,
                                     unsigned parts);

/* For one thread. It gets quicker as it sees more logs. */
struct digest;

/* NULL if memory has run out. The schema is borrowed. */
MUST_CHECK struct digest *digest_create(struct digest_rules rules);

/* Reads the first `size` bytes, in place of the last log. Returns 0 or an errno value. */
MUST_CHECK int digest_read(struct digest *digest, int fd, off_t size,
                           const struct visitor_days *note);

/* Opens, reads and closes a log. Its `status` then has the size that was read. */
MUST_CHECK enum log_result digest_read_log(struct digest *digest, struct log *log);

/* Of the log that was read. */
const struct figures *digest_figures(const struct digest *digest);

/*
 * Adds the log that was read, once, and returns as figures_add does. `unknown_room` is how many
 * more combinations outside the schema may be added, and goes down; the lines of others are
 * malformed.
 */
MUST_CHECK int digest_add_to(struct digest *digest, struct figures *figures, size_t *unknown_room);

/* As log_error_text, for the errors of these functions too. */
const char *digest_error_text(int error);

void digest_free(struct digest *digest);
