#include "tally/visit.h"

#include <stdlib.h>
#include <sys/param.h>

bool visit_init(struct visit *visit, const struct schema_field *views)
{
    size_t places = (views ? views->value_count : 0) + 1;

    *visit = (struct visit){
        .views = views,
        .outside = places - 1,
        .openings = calloc(places, sizeof *visit->openings),
        .steps = calloc(places * places, sizeof *visit->steps),
        .steps_taken = calloc(places * places, sizeof *visit->steps_taken),
    };
    return visit->openings && visit->steps && visit->steps_taken;
}

void visit_start(struct visit *visit)
{
    while (visit->steps_taken_count > 0)
        visit->steps[visit->steps_taken[--visit->steps_taken_count]] = 0;
    memset(visit->openings, 0, visit->outside * sizeof *visit->openings);
    visit->place = visit->outside;
    visit->has_events = visit->unordered = false;
    visit->day_count = 0;
}

static inline void add_day(struct visit *visit, struct text time)
{
    visit->has_events = true;
    if (visit->day_count == LEDGER_DAY_CLASSES || time.length < ENTRY_DAY_BYTES)
        return;
    for (size_t i = visit->day_count; i-- > 0;)
        if (memcmp(visit->days[i], time.data, ENTRY_DAY_BYTES) == 0)
            return;
    if (entry_day(time).length > 0)
        memcpy(visit->days[visit->day_count++], time.data, ENTRY_DAY_BYTES);
}

static inline void step_to(struct visit *visit, size_t place)
{
    size_t step = visit->place * (visit->outside + 1) + place;

    if (visit->steps[step]++ == 0)
        visit->steps_taken[visit->steps_taken_count++] = step;
    visit->place = place;
}

static void leave(struct visit *visit)
{
    if (visit->place != visit->outside)
        step_to(visit, visit->outside);
}

void visit_add_event(struct visit *visit, struct text time, int view)
{
    add_day(visit, time);
    if (view == VISIT_NO_VIEW)
        return;
    count_up(&visit->openings[view], 1);
    step_to(visit, (size_t)view);
}

/* Nobody knows what came before or after the openings in a summary, so it breaks the path. */
void visit_add_summary(struct visit *visit, struct text time, int view, uint64_t count)
{
    add_day(visit, time);
    if (view == VISIT_NO_VIEW)
        return;
    count_up(&visit->openings[view], count);
    visit->unordered = true;
    leave(visit);
}

void visit_finish(struct visit *visit)
{
    leave(visit);
}

static bool add_step(const struct visit *visit, size_t step, struct counters *steps)
{
    char storage[2 * SCHEMA_MAX_VALUE_BYTES + 1];
    struct buffer key = BUFFER_OVER(storage);

    ledger_write_step_key(&key, ledger_place_name(visit->views, step / (visit->outside + 1)),
                          ledger_place_name(visit->views, step % (visit->outside + 1)));
    return counters_add(steps, buffer_text(&key), visit->steps[step], 1);
}

static bool add_views(const struct visit *visit, struct ledger *ledger)
{
    for (size_t view = 0; view < visit->outside; view++)
        if (visit->openings[view] > 0 &&
            !counters_add(&ledger->reach, ledger_place_name(visit->views, view),
                          visit->openings[view], 1))
            return false;
    for (size_t i = 0; i < visit->steps_taken_count; i++)
        if (!add_step(visit, visit->steps_taken[i], &ledger->steps))
            return false;
    return true;
}

bool visit_add_to(const struct visit *visit, struct ledger *ledger)
{
    if (!visit->has_events)
        return true;
    count_up(&ledger->sessions.all, 1);
    count_up(&ledger->sessions.followed, visit->views != NULL);
    count_up(&ledger->sessions.unordered, visit->unordered);
    count_up(&ledger->sessions.active_days[MAX(visit->day_count, 1) - 1], 1);
    return !visit->views || add_views(visit, ledger);
}

void visit_free(struct visit *visit)
{
    free(visit->openings);
    free(visit->steps);
    free(visit->steps_taken);
}
