#include <inttypes.h>

#include "counts/format.h"
#include "history/print.h"
#include "history/visit_rows.h"

/* The cells `from` and `to`, with the comma between them. */
struct date_cells {
    char text[2 * DATE_BYTES + 2];
};

static struct date_cells date_cells_of(int from, int to)
{
    struct date_cells dates;

    snprintf(dates.text, sizeof dates.text, "%s,%s", date_format(from).text, date_format(to).text);
    return dates;
}

static void print_figure(FILE *stream, const char *before, uint64_t figure)
{
    fputs(before, stream);
    if (figure != HISTORY_NULL)
        fprintf(stream, "%" PRIu64, figure);
}

static void print_row(FILE *stream, const uint64_t *figures, size_t count)
{
    for (size_t i = 0; i < count; i++)
        print_figure(stream, ",", figures[i]);
    fputc('\n', stream);
}

static void print_totals(FILE *stream, const struct csv_columns *columns,
                         const struct history *history, struct date_cells dates,
                         const struct row *totals)
{
    for (size_t i = 0; i < totals->length; i++) {
        const struct event *event = &history->totals[totals->cells[i].column].event;
        fprintf(stream, "%s,", dates.text);
        format_csv_event(stream, columns, event->type, event->values);
        fprintf(stream, "%" PRIu64 "\n", totals->cells[i].count);
    }
}

static void print_events(FILE *stream, const struct history *history)
{
    struct csv_columns columns;

    fputc(',', stream);
    format_csv_head(stream, &columns, history->schema, true, "count");
    for (size_t i = 0; i < history->period_count; i++) {
        const struct period *period = &history->periods[i];
        print_totals(stream, &columns, history, date_cells_of(period->from, period->to),
                     &period->rows[PERIOD_TOTALS]);
    }
    print_totals(stream, &columns, history, (struct date_cells){","}, &history->undated);
}

static void print_visits(FILE *stream, const struct history *history)
{
    struct csv_columns columns;

    fputc(',', stream);
    format_csv_head(stream, &columns, history->schema, true, "visits");
    for (size_t i = 0; i < history->period_count; i++) {
        struct visit_rows rows = {.history = history, .period = &history->periods[i]};
        struct date_cells dates = date_cells_of(rows.period->from, rows.period->to);
        for (struct visit_row row; visit_rows_next(&rows, &row);) {
            fprintf(stream, "%s,", dates.text);
            format_csv_event(stream, &columns, row.type, row.values);
            print_figure(stream, "", row.visits);
            fputc('\n', stream);
        }
    }
}

static void print_visitors(FILE *stream, const struct history *history)
{
    for (size_t figure = 0; figure < PERIOD_FIGURE_COUNT; figure++)
        if (period_figures[figure].heading)
            fprintf(stream, ",%s", period_figures[figure].name);
    fputc('\n', stream);
    for (size_t i = 0; i < history->period_count; i++) {
        const struct period *period = &history->periods[i];
        fputs(date_cells_of(period->from, period->to).text, stream);
        for (size_t figure = 0; figure < PERIOD_FIGURE_COUNT; figure++)
            if (period_figures[figure].heading)
                print_figure(stream, ",", period->figures[figure]);
        fputc('\n', stream);
    }
}

static void print_cohorts(FILE *stream, const struct history *history)
{
    fputs(",visitors,week,returned,engaged\n", stream);
    for (size_t i = 0; i < history->cohort_count; i++) {
        const struct cohort *cohort = &history->cohorts[i];
        for (size_t week = 0; week < cohort->week_count; week++) {
            const uint64_t figures[] = {cohort->visitors, week + 1, cohort->returned[week],
                                        cohort->engaged[week]};
            fputs(date_cells_of(cohort->from, cohort->to).text, stream);
            print_row(stream, figures, COUNT_OF(figures));
        }
    }
}

static void print_funnels(FILE *stream, const struct history *history)
{
    const struct schema *schema = history->schema;

    fputs(",funnel,step,sessions\n", stream);
    for (size_t i = 0; i < history->period_count; i++) {
        const struct period *period = &history->periods[i];
        struct date_cells dates = date_cells_of(period->from, period->to);
        for (size_t funnel = 0; funnel < schema->funnel_count; funnel++) {
            for (size_t step = 0; step < schema->funnels[funnel].step_count; step++) {
                const uint64_t figures[] = {step + 1, period_funnel_visits(period, funnel, step)};
                fprintf(stream, "%s,%s", dates.text, schema->funnels[funnel].name.data);
                print_row(stream, figures, COUNT_OF(figures));
            }
        }
    }
}

void history_print_csv(FILE *stream, const struct history *history, enum history_topic topic)
{
    static void (*const printers[HISTORY_TOPIC_COUNT])(FILE *, const struct history *) = {
        [HISTORY_EVENTS] = print_events,   [HISTORY_VISITORS] = print_visitors,
        [HISTORY_COHORTS] = print_cohorts, [HISTORY_FUNNELS] = print_funnels,
        [HISTORY_VISITS] = print_visits,
    };

    fputs("from,to", stream);
    printers[topic](stream, history);
}
