#include "tally/presence.h"

#include <sys/param.h>

enum { ACTIVE = 1, ENGAGED = 2 };

/* Being active and being engaged are counted alike. */
struct measure {
    unsigned flag;
    enum visitor_column day, week, month;
    enum figures_timeline cohort;
};

static const struct measure active = {ACTIVE, VISITORS_ACTIVE, VISITORS_ACTIVE_FIRST_IN_WEEK,
                                      VISITORS_ACTIVE_FIRST_IN_MONTH, TIMELINE_RETURNED};
static const struct measure engaged = {ENGAGED, VISITORS_ENGAGED, VISITORS_ENGAGED_FIRST_IN_WEEK,
                                       VISITORS_ENGAGED_FIRST_IN_MONTH, TIMELINE_RETURNED_ENGAGED};

void presence_start(struct presence *presence)
{
    const struct visitor_days *bounds = &presence->bounds;

    if (visitor_days_known(bounds))
        memset(&presence->days[bounds->first - DATE_FIRST], 0,
               (size_t)(bounds->last_active - bounds->first) + 1);
    presence->bounds = (struct visitor_days){0};
    presence->opening_day = DATE_NONE;
}

void presence_add(struct presence *presence, int day, bool is_engaged)
{
    if (day == DATE_NONE)
        return;
    if (presence->opening_day == DATE_NONE)
        presence->opening_day = day;
    presence->days[day - DATE_FIRST] |= is_engaged ? ACTIVE | ENGAGED : ACTIVE;
    visitor_days_add(&presence->bounds, day, is_engaged);
}

/* The first day after `day` that has the flag, or DATE_NONE. */
static int next_day(const struct presence *presence, int day, unsigned flag)
{
    for (day = MAX(day + 1, MAX(presence->bounds.first, DATE_FIRST));
         day <= presence->bounds.last_active; day++)
        if (presence->days[day - DATE_FIRST] & flag)
            return day;
    return DATE_NONE;
}

static bool count_day(struct figures *figures, const struct measure *measure, int first, int last,
                      int day)
{
    bool new_week = last < date_week_start(day);
    int week = (date_week_start(day) - date_week_start(first)) / DATE_WEEK_DAYS;
    struct cell cells[] = {
        {measure->day, 1},
        {measure->week, new_week},
        {measure->month, last < date_month_start(day)},
    };

    return timeline_add(&figures->timelines[TIMELINE_VISITORS], day, cells, COUNT_OF(cells)) &&
           (!new_week || week < 1 || week > FIGURES_COHORT_WEEKS ||
            timeline_add(&figures->timelines[measure->cohort], figures_cohort_day(first),
                         &(struct cell){(uint32_t)week - 1, 1}, 1));
}

/* `last` is the last day that has been counted already. */
static bool count_days(const struct presence *presence, struct figures *figures,
                       const struct measure *measure, int first, int last)
{
    for (int day; (day = next_day(presence, last, measure->flag)) != DATE_NONE; last = day)
        if (!count_day(figures, measure, first, last, day))
            return false;
    return true;
}

static int first_day(const struct presence *presence, const struct visitor_days *counted)
{
    return visitor_days_known(counted) ? counted->first : presence->bounds.first;
}

/* The visitor's second active day if it is in this log, or else DATE_NONE. */
static int day_of_return(const struct presence *presence, const struct visitor_days *counted)
{
    return counted->last_active == counted->first
               ? next_day(presence, first_day(presence, counted), ACTIVE)
               : DATE_NONE;
}

static bool count_dates(const struct presence *presence, const struct visitor_days *counted,
                        struct figures *figures)
{
    struct timeline *visitors = &figures->timelines[TIMELINE_VISITORS];
    int first = first_day(presence, counted);
    int second = day_of_return(presence, counted);

    if (!visitor_days_known(&presence->bounds))
        return true;
    return timeline_add_one(visitors, first, VISITORS_NEW, !visitor_days_known(counted)) &&
           timeline_add_one(visitors, second, VISITORS_RETURNED, second != DATE_NONE) &&
           count_days(presence, figures, &active, first, counted->last_active) &&
           count_days(presence, figures, &engaged, first, counted->last_engaged);
}

static void count_returns(const struct presence *presence, const struct visitor_days *counted,
                          struct figures *figures)
{
    size_t days = 0;

    for (int day = DATE_NONE;
         days < FIGURES_DAY_CLASSES && (day = next_day(presence, day, ACTIVE)) != DATE_NONE;)
        days++;
    figures->numbers[NUMBER_ACTIVE_DAYS + MAX(days, 1) - 1] = 1;
    figures->numbers[NUMBER_RETURNED_VISITORS] = day_of_return(presence, counted) != DATE_NONE;
}

bool presence_finish(const struct presence *presence, const struct visitor_days *note,
                     unsigned parts, struct figures *figures)
{
    struct visitor_days counted = visitor_days_as_of(*note, presence->opening_day);

    figures->numbers[NUMBER_VISITORS] = !visitor_days_known(note);
    if (parts & FIGURES_RETURNS)
        count_returns(presence, &counted, figures);
    return !(parts & FIGURES_DATES) || count_dates(presence, &counted, figures);
}
