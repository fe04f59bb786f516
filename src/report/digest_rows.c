#include "report/digest_rows.h"

#include <stdlib.h>
#include <sys/param.h>

#include "events/feature.h"

enum {
    MOST_IN_LIST = 5,  /* of the views, and of the features */
    LEAST_IN_LIST = 2, /* however many funnels there are */
    /* A rate is unknown if over 2% of its events do not fit the schema, as on the report's page. */
    EVENTS_FOR_EACH_UNCOUNTED = 50,
};

static const struct digest_value unknown = {HISTORY_NULL, HISTORY_NULL};

/* The candidates for one list of the digest, such as the most used views. */
struct ranking {
    struct digest_row *rows;
    size_t count;
};

/* With a `field`, only the events that have that value in it. */
static uint64_t count_events(const struct history *history, const struct period *period,
                             const struct schema_event *type, const struct schema_field *field,
                             struct text value)
{
    const struct row *totals = &period->rows[PERIOD_TOTALS];
    uint64_t count = 0;

    for (size_t i = 0; i < totals->length; i++) {
        const struct event *event = &history->totals[totals->cells[i].column].event;

        if (event->type == type &&
            (!field || text_equals(event->values[field - type->fields], value)))
            count_up(&count, totals->cells[i].count);
    }
    return count;
}

static struct digest_value failure_rate(const struct history *history, const struct period *period)
{
    const struct schema *schema = history->schema;
    const struct schema_event *types[] = {schema->roles.loaded_kind.event,
                                          schema->roles.failed_kind.event};
    uint64_t attempts = 0;
    uint64_t uncounted = 0;

    if (!period)
        return unknown;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        count_up(&attempts, count_events(history, period, types[i], NULL, TEXT("")));
        count_up(&uncounted,
                 row_get(&period->rows[PERIOD_UNCOUNTED], (uint32_t)(types[i] - schema->events)));
    }
    if (uncounted > attempts / (EVENTS_FOR_EACH_UNCOUNTED - 1))
        return unknown;
    return (struct digest_value){count_events(history, period, types[1], NULL, TEXT("")), attempts};
}

static void add_figure(struct digest_rows *rows, const char *label, enum period_figure figure)
{
    rows->rows[rows->count++] = (struct digest_row){
        .label = label,
        .now.count = rows->now->figures[figure],
        .before.count = rows->before ? rows->before->figures[figure] : HISTORY_NULL,
    };
}

static void add_headlines(struct digest_rows *rows, const struct history *history)
{
    const struct schema_roles *roles = &history->schema->roles;

    add_figure(rows, "Visitors", PERIOD_VISITORS);
    if (roles->view_engaged.event)
        add_figure(rows, "Engaged visitors", PERIOD_ENGAGED_VISITORS);
    add_figure(rows, "New visitors", PERIOD_NEW_VISITORS);
    add_figure(rows, "Visits", PERIOD_VISITS);
    if (roles->loaded_kind.event)
        rows->rows[rows->count++] = (struct digest_row){
            .label = "Failure rate",
            .is_rate = true,
            .now = failure_rate(history, rows->now),
            .before = failure_rate(history, rows->before),
        };
}

/* Adds an event, or with a `field` one value of it, unless it did not occur or is there already. */
static void rank(struct ranking *ranking, const struct digest_rows *rows,
                 const struct history *history, struct digest_row row, struct schema_role role)
{
    for (size_t i = 0; i < ranking->count; i++)
        if (text_equals(ranking->rows[i].name, row.name))
            return;
    row.now.count = count_events(history, rows->now, role.event, role.field, row.name);
    row.before.count = rows->before
                           ? count_events(history, rows->before, role.event, role.field, row.name)
                           : HISTORY_NULL;
    if (row.now.count > 0)
        ranking->rows[ranking->count++] = row;
}

static int compare_rows(const void *first, const void *second)
{
    const struct digest_row *a = first;
    const struct digest_row *b = second;

    if (a->now.count != b->now.count)
        return a->now.count > b->now.count ? -1 : 1;
    return text_compare(a->name, b->name);
}

/* Moves the largest into the digest, and empties the ranking. */
static void take_largest(struct digest_rows *rows, struct ranking *ranking, size_t most)
{
    qsort(ranking->rows, ranking->count, sizeof *ranking->rows, compare_rows);
    for (size_t i = 0; i < MIN(most, ranking->count); i++)
        rows->rows[rows->count++] = ranking->rows[i];
    ranking->count = 0;
}

static void rank_views(struct ranking *ranking, const struct digest_rows *rows,
                       const struct history *history)
{
    struct schema_role opened = history->schema->roles.view_opened;
    const struct row *totals = &rows->now->rows[PERIOD_TOTALS];

    for (size_t i = 0; i < totals->length; i++) {
        const struct event *event = &history->totals[totals->cells[i].column].event;

        if (event->type == opened.event) {
            struct text view = event->values[opened.field - opened.event->fields];

            rank(ranking, rows, history, (struct digest_row){.label = "View", .name = view},
                 opened);
        }
    }
}

/* A schema that declares no features has its most used events in their place. */
static void rank_features(struct ranking *ranking, const struct digest_rows *rows,
                          const struct history *history)
{
    const struct schema *schema = history->schema;
    bool has_features = schema->feature_count > 0;

    for (size_t i = 0; i < (has_features ? schema->feature_count : schema->event_count); i++) {
        const struct schema_event *event =
            has_features ? schema->features[i].event : &schema->events[i];
        struct digest_row row = {.label = has_features ? "Feature" : "Event", .name = event->name};

        rank(ranking, rows, history, row, (struct schema_role){.event = event});
    }
}

static struct digest_value finishing(const struct period *period, size_t funnel, size_t steps)
{
    if (!period)
        return unknown;
    return (struct digest_value){period_funnel_visits(period, funnel, steps - 1),
                                 period_funnel_visits(period, funnel, 0)};
}

struct digest_row digest_funnel_row(const struct digest_rows *rows, const struct schema *schema,
                                    size_t funnel)
{
    size_t steps = schema->funnels[funnel].step_count;

    return (struct digest_row){
        .label = "Funnel",
        .name = schema->funnels[funnel].name,
        .is_rate = true,
        .now = finishing(rows->now, funnel, steps),
        .before = finishing(rows->before, funnel, steps),
    };
}

bool digest_rows_make(struct digest_rows *rows, const struct history *history)
{
    const struct schema *schema = history->schema;
    const struct period *last = &history->periods[history->period_count - 1];
    struct ranking ranking = {
        .rows = calloc(last->rows[PERIOD_TOTALS].length + 1, sizeof *ranking.rows),
    };

    if (!ranking.rows)
        return false;
    *rows =
        (struct digest_rows){.now = last, .before = history->period_count > 1 ? last - 1 : NULL};
    add_headlines(rows, history);

    size_t room = DIGEST_MAX_ROWS - rows->count;
    size_t most =
        MIN(MOST_IN_LIST, MAX(LEAST_IN_LIST, (room - MIN(room, schema->funnel_count)) / 2));
    rank_views(&ranking, rows, history);
    take_largest(rows, &ranking, most);
    rank_features(&ranking, rows, history);
    take_largest(rows, &ranking, most);
    free(ranking.rows);

    /* The funnels that are left over share a line, which takes the place of a row. */
    room = DIGEST_MAX_ROWS - rows->count;
    rows->funnel_count = schema->funnel_count <= room ? schema->funnel_count : room - 1;
    for (size_t i = 0; i < rows->funnel_count; i++)
        rows->rows[rows->count++] = digest_funnel_row(rows, schema, i);
    return true;
}
