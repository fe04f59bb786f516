/* The logs of a root at one moment. A function that returns an int gives 0 or an errno value. */
#pragma once

#include "store/ledger.h"
#include "store/root.h"

/* A zeroed list is empty. */
struct log_list {
    struct log_place *places;
    size_t length;
    size_t capacity;
};

MUST_CHECK int log_list_add(struct log_list *list, struct log_place place);

bool log_list_has(const struct log_list *list, const struct log_place *place);

/* Adds the local log, or each directory named like an ID. Not every one need hold a log. */
MUST_CHECK int log_list_add_live(struct log_list *list, const struct root *root);

/*
 * Adds the taken logs (store/taken.h) that the ledger includes if `in_ledger`, or else the others.
 */
MUST_CHECK int log_list_add_taken(struct log_list *list, const struct root *root,
                                  const struct ledger *ledger, bool in_ledger);

enum log_list_kind {
    LOG_LIST_NOTHING, /* or the root cannot be listed */
    LOG_LIST_LOCAL,
    LOG_LIST_HOSTED, /* a ledger counts too */
};

/* Which mode's data a root holds. One with both is hosted, and has a stray local log. */
enum log_list_kind log_list_kind_of(const struct root *root);

void log_list_free(struct log_list *list);
