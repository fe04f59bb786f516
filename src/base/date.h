/*
 * Days in UTC, from 2000 to 2099. A day is an int that counts from 1970-01-01, so days can be
 * compared and subtracted. Weeks run from Monday.
 */
#pragma once

#include <time.h>

#include "base/text.h"

enum {
    DATE_NONE = 0, /* before every day */
    DATE_FIRST = 10957,
    DATE_LAST = 47481,
    DATE_BYTES = sizeof "2026-12-25" - 1,
    DATE_WEEK_DAYS = 7,
    DATE_DAY_SECONDS = 24 * 60 * 60,
};

struct date_text {
    char text[DATE_BYTES + 1];
};

static inline bool date_is_valid(int64_t day)
{
    return day >= DATE_FIRST && day <= DATE_LAST;
}

/* Tomorrow does not count as the future: two hosts' clocks may be on either side of midnight. */
static inline bool date_is_future(int day, int today)
{
    return day > today + 1;
}

/* The real date that `text` starts with, as YYYY-MM-DD, or DATE_NONE. */
int date_at_start(struct text text);

/* As date_at_start, for a text that is a date and nothing more. */
int date_parse(struct text text);

/*
 * The Unix time of a text such as 2026-12-25T09:30:00Z. A date alone gives the start of that day,
 * and a text with no date gives 0.
 */
time_t date_parse_time(struct text text);

/* The seconds since midnight in such a text, or 0. Its date is not checked. */
int date_parse_second(struct text text);

int date_of_time(time_t time);

/* These also take days just outside 2000 to 2099, where the first or last week may reach. */
struct date_text date_format(int day);
int date_week_start(int day);
int date_month_start(int day);
int date_next_month_start(int day);
