#include "events/visitor_days.h"

#include <sys/param.h>

bool visitor_days_add(struct visitor_days *days, int day, bool engaged)
{
    struct visitor_days before = *days;

    if (day == DATE_NONE)
        return false;
    days->first = visitor_days_known(days) ? MIN(days->first, day) : day;
    days->last_active = MAX(days->last_active, day);
    if (engaged)
        days->last_engaged = MAX(days->last_engaged, day);
    return !visitor_days_equal(&before, days);
}

struct visitor_days visitor_days_merge(const struct visitor_days *a, const struct visitor_days *b)
{
    struct visitor_days days = *a;

    visitor_days_add(&days, b->first, false);
    visitor_days_add(&days, b->last_active, false);
    visitor_days_add(&days, b->last_engaged, true);
    return days;
}

struct visitor_days visitor_days_as_of(struct visitor_days days, int today)
{
    if (today == DATE_NONE || !date_is_future(days.last_active, today))
        return days;
    if (date_is_future(days.first, today))
        return (struct visitor_days){0};
    if (date_is_future(days.last_engaged, today))
        days.last_engaged = DATE_NONE;
    days.last_active = MAX(days.first, days.last_engaged);
    return days;
}

void visitor_days_write(const struct visitor_days *days, struct buffer *text)
{
    buffer_add_number(text, (uint64_t)days->first);
    buffer_add_byte(text, '.');
    buffer_add_number(text, (uint64_t)days->last_active);
    buffer_add_byte(text, '.');
    buffer_add_number(text, (uint64_t)days->last_engaged);
}

static bool take_day(struct text *rest, int *day)
{
    uint64_t number;

    if (!text_to_number(text_take(rest, '.'), &number) || number > DATE_LAST)
        return false;
    *day = (int)number;
    return true;
}

struct visitor_days visitor_days_parse(struct text text)
{
    struct visitor_days days;
    bool valid = take_day(&text, &days.first) && take_day(&text, &days.last_active) &&
                 take_day(&text, &days.last_engaged) && date_is_valid(days.first) &&
                 days.first <= days.last_active && days.last_engaged <= days.last_active &&
                 (days.last_engaged == DATE_NONE || days.last_engaged >= days.first);

    return valid ? days : (struct visitor_days){0};
}
