#include "history/sessions.h"

#include <stdlib.h>
#include <sys/param.h>

#include "history/withhold.h"

static const struct sessions_group day_groups[SESSIONS_DAY_GROUPS] = {
    {1, 1, 0}, {2, 2, 0}, {3, 5, 0}, {FIGURES_DAY_CLASSES, 0, 0}};

static uint64_t unless(bool is_withheld, uint64_t figure)
{
    return is_withheld ? HISTORY_NULL : figure;
}

uint64_t sessions_returned_visitors(const struct tally *tally, uint64_t threshold)
{
    uint64_t visitors = tally->numbers[NUMBER_VISITORS];
    /* It could be more, if the log of someone's first day was deleted by hand. */
    uint64_t returned = MIN(tally->numbers[NUMBER_RETURNED_VISITORS], visitors);

    return unless(withhold_reach(returned, visitors, threshold), returned);
}

/*
 * A withheld group must not be found by subtraction. The groups add up to all sessions. And as long
 * as each visitor has one log, all but the first add up to the visitors who came back.
 */
static void find_groups(struct sessions *sessions, const struct tally *tally, uint64_t threshold)
{
    uint64_t sizes[SESSIONS_DAY_GROUPS] = {0};

    for (size_t i = 0; i < SESSIONS_DAY_GROUPS; i++)
        for (int day = day_groups[i].first_day;
             day <= MAX(day_groups[i].first_day, day_groups[i].last_day); day++)
            count_up(&sizes[i], tally->numbers[NUMBER_ACTIVE_DAYS + day - 1]);
    for (size_t i = 0; i < SESSIONS_DAY_GROUPS; i++) {
        bool is_withheld =
            withhold_group(sizes, SESSIONS_DAY_GROUPS, i, threshold) ||
            (i > 0 && withhold_group(sizes + 1, SESSIONS_DAY_GROUPS - 1, i - 1, threshold));
        sessions->groups[i] = day_groups[i];
        sessions->groups[i].sessions = unless(is_withheld, sizes[i]);
    }
}

static bool find_reach(struct sessions *sessions, const struct tally *tally,
                       const struct schema_field *views, uint64_t threshold)
{
    const uint64_t *numbers = tally->numbers;

    sessions->reach = calloc(views->value_count + 1, sizeof *sessions->reach);
    for (size_t i = 0; sessions->reach && i < views->value_count; i++) {
        struct text view = views->values[i].name;
        uint64_t opened = tally_reach(tally, view);
        uint64_t engaged = tally_engaged_reach(tally, view);
        /* Those who opened the view and did not engage are a figure too. */
        bool hides_engaged =
            withhold_reach(engaged, numbers[NUMBER_FOLLOWED_ENGAGEMENT], threshold) ||
            (engaged < opened && withhold_reach(engaged, opened, threshold));
        sessions->reach[sessions->view_count++] = (struct sessions_reach){
            view, unless(withhold_reach(opened, numbers[NUMBER_FOLLOWED], threshold), opened),
            unless(hides_engaged, engaged)};
    }
    return sessions->reach != NULL;
}

/* The view with this index or, for the index after the last, FIGURES_OUTSIDE. */
static struct text place_name(const struct schema_field *views, size_t index)
{
    return index < views->value_count ? views->values[index].name : TEXT(FIGURES_OUTSIDE);
}

/* Fills `steps` with those that were taken, and returns how many there are. */
static size_t collect_steps(const struct tally *tally, const struct schema_field *views,
                            struct step *steps)
{
    size_t count = 0;

    for (size_t from = 0; from <= views->value_count; from++) {
        for (size_t to = 0; to <= views->value_count; to++) {
            struct amount taken = tally_step(tally, place_name(views, from), place_name(views, to));
            if (taken.sessions > 0)
                steps[count++] = (struct step){from, to, taken.count, taken.sessions, STEP_OMITTED};
        }
    }
    return count;
}

static bool find_steps(struct sessions *sessions, const struct tally *tally,
                       const struct schema_field *views, uint64_t threshold)
{
    struct step *steps = calloc(tally->steps.length + 1, sizeof *steps);
    size_t count = steps ? collect_steps(tally, views, steps) : 0;

    sessions->steps = calloc(count + 1, sizeof *sessions->steps);
    bool found =
        steps && sessions->steps && withhold_steps(steps, count, views->value_count, threshold);
    for (size_t i = 0; found && i < count; i++)
        if (steps[i].verdict != STEP_OMITTED)
            sessions->steps[sessions->step_count++] = (struct sessions_step){
                place_name(views, steps[i].from), place_name(views, steps[i].to),
                unless(steps[i].verdict == STEP_WITHHELD, steps[i].transitions)};
    free(steps);
    return found;
}

bool sessions_make(struct sessions *sessions, const struct tally *tally, uint64_t threshold)
{
    const struct schema_field *views = tally->schema->roles.view_opened.field;
    const uint64_t *numbers = tally->numbers;

    *sessions = (struct sessions){
        .total = numbers[NUMBER_SESSIONS],
        .unordered = numbers[NUMBER_UNORDERED],
        .unfollowed = numbers[NUMBER_SESSIONS] - numbers[NUMBER_FOLLOWED],
        .unfollowed_engagement = numbers[NUMBER_SESSIONS] - numbers[NUMBER_FOLLOWED_ENGAGEMENT],
    };
    find_groups(sessions, tally, threshold);
    return !views || (find_reach(sessions, tally, views, threshold) &&
                      find_steps(sessions, tally, views, threshold));
}

void sessions_free(struct sessions *sessions)
{
    free(sessions->reach);
    free(sessions->steps);
    *sessions = (struct sessions){0};
}
