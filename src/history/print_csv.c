#include <inttypes.h>

#include "counts/format.h"
#include "history/print.h"

/* The cells `from` and `to`, with the comma between them. */
struct bounds {
    char text[2 * DATE_BYTES + 2];
};

static struct bounds bounds_of(int from, int to)
{
    struct bounds bounds;

    snprintf(bounds.text, sizeof bounds.text, "%s,%s", date_format(from).text,
             date_format(to).text);
    return bounds;
}

static void print_row(FILE *stream, const uint64_t *figures, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fputc(',', stream);
        if (figures[i] != HISTORY_NULL)
            fprintf(stream, "%" PRIu64, figures[i]);
    }
    fputc('\n', stream);
}

static void print_totals(FILE *stream, const struct csv_columns *columns, const struct tally *tally,
                         struct bounds bounds, const struct row *totals)
{
    for (size_t i = 0; i < totals->length; i++) {
        fprintf(stream, "%s,", bounds.text);
        format_csv_total(stream, columns, &tally->totals[totals->cells[i].column].event,
                         totals->cells[i].count);
    }
}

static void print_events(FILE *stream, const struct history *history)
{
    struct csv_columns columns;

    format_csv_head(stream, &columns, history->tally->schema, true);
    for (size_t i = 0; i < history->period_count; i++) {
        const struct period *period = &history->periods[i];
        print_totals(stream, &columns, history->tally, bounds_of(period->from, period->to),
                     &period->totals);
    }
    print_totals(stream, &columns, history->tally, (struct bounds){","}, &history->undated);
}

static void print_visitors(FILE *stream, const struct history *history)
{
    fputs("visitors,engaged_visitors,new_visitors,visitor_days\n", stream);
    for (size_t i = 0; i < history->period_count; i++) {
        const struct period *period = &history->periods[i];
        const uint64_t figures[] = {period->visitors, period->engaged_visitors,
                                    period->new_visitors, period->visitor_days};
        fputs(bounds_of(period->from, period->to).text, stream);
        print_row(stream, figures, COUNT_OF(figures));
    }
}

static void print_cohorts(FILE *stream, const struct history *history)
{
    fputs("visitors,week,returned,engaged\n", stream);
    for (size_t i = 0; i < history->cohort_count; i++) {
        const struct cohort *cohort = &history->cohorts[i];
        for (size_t week = 0; week < cohort->week_count; week++) {
            const uint64_t figures[] = {cohort->visitors, week + 1, cohort->returned[week],
                                        cohort->engaged[week]};
            fputs(bounds_of(cohort->from, cohort->to).text, stream);
            print_row(stream, figures, COUNT_OF(figures));
        }
    }
}

static void print_funnels(FILE *stream, const struct history *history)
{
    const struct schema *schema = history->tally->schema;

    fputs("funnel,step,sessions\n", stream);
    for (size_t i = 0; i < history->period_count; i++) {
        const struct period *period = &history->periods[i];
        struct bounds bounds = bounds_of(period->from, period->to);
        for (size_t funnel = 0; funnel < schema->funnel_count; funnel++)
            for (size_t step = 0; step < schema->funnels[funnel].step_count; step++)
                fprintf(stream, "%s,%s,%zu,%" PRIu64 "\n", bounds.text,
                        schema->funnels[funnel].name.data, step + 1,
                        history_funnel_sessions(period, funnel, step));
    }
}

void history_print_csv(FILE *stream, const struct history *history, enum history_topic topic)
{
    static void (*const printers[HISTORY_TOPIC_COUNT])(FILE *, const struct history *) = {
        [HISTORY_EVENTS] = print_events,
        [HISTORY_VISITORS] = print_visitors,
        [HISTORY_COHORTS] = print_cohorts,
        [HISTORY_FUNNELS] = print_funnels,
    };

    fputs("from,to,", stream);
    printers[topic](stream, history);
}
