/*
 * What one line of a log says. Parsing knows only the form of a line; whether the schema has its
 * event is a second question, asked of its combination.
 *
 * A combination is an event's name and then its fields in the order of their names, with single
 * spaces: "report_loaded kind=npe source=demo". The ledger stores these, so the form is fixed.
 */
#pragma once

#include "base/date.h"
#include "events/line.h"

enum { ENTRY_COMBINATION_MAX_BYTES = LINE_MAX_BYTES };

enum entry_form {
    ENTRY_WELL_FORMED,
    ENTRY_BLANK,
    ENTRY_MALFORMED,
};

struct entry_field {
    struct text name, value;
};

/* The texts point into the line. */
struct entry {
    struct text time;
    struct text run_id; /* empty if the line has none */
    struct text event;
    struct entry_field fields[SCHEMA_MAX_FIELDS]; /* in the order of their names */
    size_t field_count;
    uint64_t count; /* 1 unless it is a summary */
    bool is_summary;
};

/* `line` is without its '\n'. */
MUST_CHECK enum entry_form entry_parse(struct entry *entry, struct text line);

/* The value of the first `ts`, or the empty text. For speed, the line is not checked. */
struct text entry_find_time(struct text line);

/*
 * Reads an entry with today's names and defaults. False if the schema has no such event. `event`
 * may point into the entry's line.
 */
MUST_CHECK bool entry_to_event(const struct entry *entry, const struct schema *schema,
                               struct event *event);

void entry_write_combination(const struct entry *entry, struct buffer *combination);

/* The first ten bytes of a time if they have the form of a date, real or not. Else empty. */
struct text entry_day(struct text time);

/* Whether `text` is a combination, exactly as entry_write_combination would write it. */
bool entry_is_combination(struct text text);

/* As entry_to_event, for a combination. */
MUST_CHECK bool entry_combination_to_event(struct text combination, const struct schema *schema,
                                           struct event *event);

/*
 * Adds the reason why the schema refuses a combination, as in "report_loaded.size has no default".
 * Adds nothing if the schema accepts it. The reason never quotes a value.
 */
void entry_explain(struct text combination, const struct schema *schema, struct buffer *cause);
