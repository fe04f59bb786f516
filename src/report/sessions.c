#include "report/sessions.h"

#include <stdlib.h>

#include "base/json_build.h"
#include "report/json.h"
#include "report/withhold.h"
#include "tally/path.h"

/* The last group has no end: the ledger's last class is "or more". */
static const struct {
    int first_day, last_day;
} day_groups[] = {{1, 1}, {2, 2}, {3, 5}, {6, FIGURES_DAY_CLASSES}};

static void size_groups(const uint64_t *numbers, uint64_t sizes[COUNT_OF(day_groups)])
{
    for (size_t i = 0; i < COUNT_OF(day_groups); i++) {
        sizes[i] = 0;
        for (int day = day_groups[i].first_day; day <= day_groups[i].last_day; day++)
            sizes[i] += numbers[NUMBER_ACTIVE_DAYS + day - 1];
    }
}

bool sessions_withholds_one_day(const struct tally *tally, uint64_t min_sessions)
{
    uint64_t sizes[COUNT_OF(day_groups)];

    size_groups(tally->figures.numbers, sizes);
    return withhold_group(sizes, COUNT_OF(sizes), 0, min_sessions);
}

static json_t *describe_days(const uint64_t *numbers, uint64_t min_sessions)
{
    uint64_t sizes[COUNT_OF(day_groups)];
    json_t *groups = json_array();

    size_groups(numbers, sizes);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        json_t *last = i + 1 < COUNT_OF(sizes) ? json_integer(day_groups[i].last_day) : json_null();
        json_t *size =
            report_figure(sizes[i], withhold_group(sizes, COUNT_OF(sizes), i, min_sessions));

        groups = json_build_append(groups, json_pack("{si so so}", "from", day_groups[i].first_day,
                                                     "to", last, "sessions", size));
    }
    return groups;
}

static json_t *describe_reach(const struct tally *tally, const struct schema_field *views,
                              uint64_t min_sessions)
{
    const uint64_t *numbers = tally->figures.numbers;
    json_t *rows = json_array();

    for (size_t i = 0; i < views->value_count; i++) {
        struct text view = views->values[i].name;
        uint64_t reach = tally_reach(tally, view);
        uint64_t engaged = tally_engaged_reach(tally, view);
        bool withheld = withhold_reach(reach, numbers[NUMBER_FOLLOWED], min_sessions);
        /* Those who opened the view and did not engage are a figure too. */
        bool engaged_withheld =
            withhold_reach(engaged, numbers[NUMBER_FOLLOWED_ENGAGEMENT], min_sessions) ||
            (engaged < reach && withhold_reach(engaged, reach, min_sessions));

        rows = json_build_append(rows, json_pack("{ss so so}", "view", view.data, "sessions",
                                                 report_figure(reach, withheld), "engaged",
                                                 report_figure(engaged, engaged_withheld)));
    }
    return rows;
}

/* Fills `steps` with those that were taken, and returns how many there are. */
static size_t collect_steps(const struct tally *tally, const struct schema_field *views,
                            struct step *steps)
{
    size_t count = 0;

    for (size_t from = 0; from <= views->value_count; from++) {
        for (size_t to = 0; to <= views->value_count; to++) {
            struct amount taken =
                tally_step(tally, path_place_name(views, from), path_place_name(views, to));

            if (taken.sessions > 0)
                steps[count++] = (struct step){from, to, taken.count, taken.sessions, STEP_OMITTED};
        }
    }
    return count;
}

static json_t *describe_step(const struct step *step, const struct schema_field *views)
{
    return json_pack("{ss ss so}", "from", path_place_name(views, step->from).data, "to",
                     path_place_name(views, step->to).data, "count",
                     report_figure(step->transitions, step->verdict != STEP_SHOWN));
}

static json_t *describe_steps(const struct tally *tally, const struct schema_field *views,
                              uint64_t min_sessions)
{
    size_t places = views->value_count + 1;
    struct step *steps = calloc(places * places, sizeof *steps);

    if (!steps)
        return NULL;
    size_t count = collect_steps(tally, views, steps);
    json_t *rows =
        withhold_steps(steps, count, views->value_count, min_sessions) ? json_array() : NULL;
    for (size_t i = 0; i < count; i++) {
        if (steps[i].verdict != STEP_OMITTED)
            rows = json_build_append(rows, describe_step(&steps[i], views));
    }
    free(steps);
    return rows;
}

json_t *sessions_describe(const struct tally *tally, uint64_t min_sessions, bool with_reach)
{
    const uint64_t *numbers = tally->figures.numbers;
    const struct schema_field *views = tally->schema->roles.view_opened.field;

    // clang-format off
    return json_pack("{so so so so so so so}",
        "total", report_count(numbers[NUMBER_SESSIONS]),
        "unordered", report_count(numbers[NUMBER_UNORDERED]),
        "unfollowed", report_count(numbers[NUMBER_SESSIONS] - numbers[NUMBER_FOLLOWED]),
        "unfollowed_engagement",
            report_count(numbers[NUMBER_SESSIONS] - numbers[NUMBER_FOLLOWED_ENGAGEMENT]),
        "active_days", describe_days(numbers, min_sessions),
        "reach", views && with_reach ? describe_reach(tally, views, min_sessions) : json_null(),
        "steps", views ? describe_steps(tally, views, min_sessions) : json_array());
    // clang-format on
}
