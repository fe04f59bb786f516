/*
 * Logs on their way into the ledger. Taking a log renames its directory to
 * .taken-ROUND-RANDOM-TIME, which frees its slot and drops its ID in one step. TIME tells a reader
 * whether that cut a visit short; earlier releases left it out. The ledger names the last round
 * that it includes, so a taken log is always in just one of two states: still to be counted from
 * its lines, or counted by the ledger and only waiting to be deleted.
 *
 * A log that is erased goes the same way as .erased-ROUND-RANDOM-TIME, and is never archived. It
 * starts in no round, as only the holder of the ledger's lock knows which round is next. Releases
 * that write ledger format 1 pass over that name, so they neither archive it nor delete it.
 *
 * Changes need the exclusive ledger lock, except for taken_erase. A function that returns an int
 * gives 0 or an errno value.
 */
#pragma once

#include "store/ledger.h"
#include "store/log.h"

enum { TAKEN_RANDOM_DIGITS = 16, TAKEN_NO_ROUND = 0 };

struct taken_name {
    uint32_t round;                       /* one a second lasts 136 years */
    char random[TAKEN_RANDOM_DIGITS + 1]; /* stays the same from round to round */
    uint32_t time; /* of its taking, in Unix seconds; 0 if the name has none */
    bool is_erased;
};

MUST_CHECK bool taken_parse_name(struct taken_name *taken, const char *name);

struct log_place taken_place(const struct taken_name *taken);

/* The reverse. It is zeroed for the place of a live log. */
struct taken_name taken_name_of(const struct log_place *place);

/* Whether the ledger includes that log. */
bool taken_is_in_ledger(const struct taken_name *taken, const struct ledger *ledger);

/* Takes a live log that the caller has locked, and gives its new place. */
MUST_CHECK int taken_take(const struct log *log, uint64_t round, struct log_place *place);

/* Takes a visitor's directory as erased. store/erase.h says under which locks. */
MUST_CHECK int taken_erase(const struct root *root, const struct log_place *live);

/* Moves a taken log to another round. On success, `place` is the new one. */
MUST_CHECK int taken_move(const struct root *root, struct log_place *place, uint64_t round);

/* Deletes the log and its directory. ENOTEMPTY if that holds files that are not ours to delete. */
MUST_CHECK int taken_delete(const struct root *root, const struct log_place *place);
