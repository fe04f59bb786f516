/* Follows one session through its valid lines: its days, its views, and its steps between them. */
#pragma once

#include "events/entry.h"
#include "store/ledger.h"

/* In place of a view's index, for an event that opens none. */
enum { VISIT_NO_VIEW = -1 };

struct visit {
    const struct schema_field *views; /* NULL if the schema declares none */
    size_t outside;                   /* the number of views, and the index of no view */
    size_t place;                     /* the view that was opened last */
    bool has_events;
    bool unordered;
    char days[LEDGER_DAY_CLASSES][ENTRY_DAY_BYTES];
    size_t day_count;
    uint64_t *openings;  /* by view */
    uint64_t *steps;     /* by from * (outside + 1) + to */
    size_t *steps_taken; /* the indexes of the steps that are not 0 */
    size_t steps_taken_count;
};

/* False if memory has run out. It is to be freed either way. */
MUST_CHECK bool visit_init(struct visit *visit, const struct schema_field *views);

/* For each log: start, add its lines in order, finish, and then add it to a ledger. */
void visit_start(struct visit *visit);
void visit_add_event(struct visit *visit, struct text time, int view);
void visit_add_summary(struct visit *visit, struct text time, int view, uint64_t count);
void visit_finish(struct visit *visit);
MUST_CHECK bool visit_add_to(const struct visit *visit, struct ledger *ledger);

void visit_free(struct visit *visit);
