/*
 * The three days that are needed to count a visitor once, however many logs they have had. The
 * visitor's cookie carries them. The file .visitor beside a log holds what they were when that log
 * began.
 */
#pragma once

#include "base/buffer.h"
#include "base/date.h"

/* All three are DATE_NONE while nothing is known. */
struct visitor_days {
    int first;
    int last_active;
    int last_engaged; /* DATE_NONE if there has been none */
};

enum { VISITOR_DAYS_MAX_BYTES = sizeof "20812.20815.20813" - 1 };

static inline bool visitor_days_known(const struct visitor_days *days)
{
    return days->first != DATE_NONE;
}

static inline bool visitor_days_equal(const struct visitor_days *a, const struct visitor_days *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* Takes the earlier `first`, and the later of each other day. Either argument may be unknown. */
struct visitor_days visitor_days_merge(const struct visitor_days *a, const struct visitor_days *b);

/* Takes in a day of activity, or DATE_NONE. Returns whether that changed anything. */
bool visitor_days_add(struct visitor_days *days, int day, bool engaged);

/* Drops any day that is later than tomorrow. Only a clock that was ahead can have written one. */
struct visitor_days visitor_days_as_of(struct visitor_days days, int today);

/* FIRST.ACTIVE.ENGAGED, each as the number of its day. */
void visitor_days_write(const struct visitor_days *days, struct buffer *text);

/*
 * Gives unknown days if `text` has another form. It ignores further parts, so that a later version
 * can add some.
 */
struct visitor_days visitor_days_parse(struct text text);
