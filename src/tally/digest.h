/* Reads one log at a time, and adds what it holds to a ledger whole or not at all. */
#pragma once

#include "events/schema.h"
#include "store/ledger.h"
#include "store/log.h"

/* For one thread. It gets quicker as it sees more logs. */
struct digest;

/* NULL if memory has run out. The schema is borrowed. */
MUST_CHECK struct digest *digest_create(const struct schema *schema);

/* Reads the first `size` bytes, in place of the last log. Returns 0 or an errno value. */
MUST_CHECK int digest_read(struct digest *digest, int fd, off_t size);

/* Opens, reads and closes a log. Its `status` then has the size that was read. */
MUST_CHECK enum log_result digest_read_log(struct digest *digest, struct log *log);

bool digest_has_summary(const struct digest *digest);

/*
 * Adds the log that was read. `unknown_room` is how many more combinations outside the schema the
 * ledger may take, and goes down; the lines of others are malformed. False if a table is full or
 * memory has run out, which leaves the ledger fit only to be freed.
 */
MUST_CHECK bool digest_add_to(const struct digest *digest, struct ledger *ledger,
                              size_t *unknown_room);

void digest_free(struct digest *digest);
