#include <inttypes.h>
#include <sys/param.h>

#include "counts/format.h"
#include "history/print.h"
#include "history/visit_rows.h"

#define BOUNDS_HEAD "FROM        TO        "

static void print_bounds(FILE *stream, int from, int to)
{
    fprintf(stream, "%s  %s", date_format(from).text, date_format(to).text);
}

static int width_of(uint64_t figure)
{
    return snprintf(NULL, 0, "%" PRIu64, figure);
}

static void print_figure(FILE *stream, int width, uint64_t figure)
{
    if (figure == HISTORY_NULL)
        fprintf(stream, "  %*s", width, "-");
    else
        fprintf(stream, "  %*" PRIu64, width, figure);
}

static void print_totals(FILE *stream, const struct history *history, struct table_widths widths,
                         const struct period *period, const struct row *totals)
{
    for (size_t i = 0; i < totals->length; i++) {
        const struct event *event = &history->totals[totals->cells[i].column].event;
        if (period)
            print_bounds(stream, period->from, period->to);
        else
            fprintf(stream, "%-*s", (int)strlen(BOUNDS_HEAD), "undated");
        fprintf(stream, "  %*" PRIu64, widths.count, totals->cells[i].count);
        format_table_event(stream, widths, event->type, event->values);
    }
}

static struct table_widths print_head(FILE *stream, const struct history *history,
                                      const char *heading)
{
    fputs(BOUNDS_HEAD "  ", stream);
    return format_table_head(stream, heading, history->totals, history->total_count);
}

static void print_events(FILE *stream, const struct history *history)
{
    struct table_widths widths = print_head(stream, history, "COUNT");

    for (size_t i = 0; i < history->period_count; i++)
        print_totals(stream, history, widths, &history->periods[i],
                     &history->periods[i].rows[PERIOD_TOTALS]);
    print_totals(stream, history, widths, NULL, &history->undated);
}

static void print_visits(FILE *stream, const struct history *history)
{
    struct table_widths widths = print_head(stream, history, "  VISITS");

    for (size_t i = 0; i < history->period_count; i++) {
        struct visit_rows rows = {.history = history, .period = &history->periods[i]};
        for (struct visit_row row; visit_rows_next(&rows, &row);) {
            print_bounds(stream, rows.period->from, rows.period->to);
            print_figure(stream, widths.count, row.visits);
            format_table_event(stream, widths, row.type, row.values);
        }
    }
}

static int width_of_column(const struct period_figure_form *form)
{
    return (int)MAX(strlen(form->heading), strlen("VISITORS"));
}

static void print_visitors(FILE *stream, const struct history *history)
{
    bool has_joined = false;

    fputs(BOUNDS_HEAD, stream);
    for (size_t figure = 0; figure < PERIOD_FIGURE_COUNT; figure++)
        if (period_figures[figure].heading)
            fprintf(stream, "  %*s", width_of_column(&period_figures[figure]),
                    period_figures[figure].heading);
    fputc('\n', stream);
    for (size_t i = 0; i < history->period_count; i++) {
        const struct period *period = &history->periods[i];
        print_bounds(stream, period->from, period->to);
        for (size_t figure = 0; figure < PERIOD_FIGURE_COUNT; figure++)
            if (period_figures[figure].heading)
                print_figure(stream, width_of_column(&period_figures[figure]),
                             period->figures[figure]);
        fputc('\n', stream);
        has_joined |= period->figures[PERIOD_VISITORS] == HISTORY_NULL;
    }
    fprintf(stream, "\nVisitors in all:  %" PRIu64 "\nCame back:      ", history->visitors);
    print_figure(stream, 0, history->returned_visitors);
    fputs("\n\n" HISTORY_RETURNS_NOTE "\n", stream);
    if (has_joined)
        fputs("A dash: quiet days were joined, and visitors are known only for a whole day, week "
              "or month.\n",
              stream);
}

static void print_cohort_matrix(FILE *stream, const struct history *history, bool engaged)
{
    size_t weeks = history->cohort_count > 0 ? history->cohorts[0].week_count : 0;
    int width = width_of(FIGURES_COHORT_WEEKS);

    for (size_t i = 0; i < history->cohort_count; i++)
        width = MAX(width, width_of(history->cohorts[i].visitors));
    fprintf(stream, "%s, by weeks after their first:\n" BOUNDS_HEAD "  VISITORS",
            engaged ? "Engaged again" : "Active again");
    for (size_t week = 0; week < weeks; week++)
        print_figure(stream, width, week + 1);
    fputc('\n', stream);
    for (size_t i = 0; i < history->cohort_count; i++) {
        const struct cohort *cohort = &history->cohorts[i];
        print_bounds(stream, cohort->from, cohort->to);
        print_figure(stream, strlen("VISITORS"), cohort->visitors);
        for (size_t week = 0; week < cohort->week_count; week++)
            print_figure(stream, width, (engaged ? cohort->engaged : cohort->returned)[week]);
        fputc('\n', stream);
    }
}

static void print_cohorts(FILE *stream, const struct history *history)
{
    print_cohort_matrix(stream, history, false);
    fputc('\n', stream);
    print_cohort_matrix(stream, history, true);
    if (history->threshold > 1)
        fprintf(stream,
                "\nA dash stands for fewer than %" PRIu64
                " visitors, or for engagement that is not known.\n",
                history->threshold);
}

static void print_funnel(FILE *stream, const struct history *history, size_t index)
{
    const struct funnel *funnel = &history->schema->funnels[index];

    fprintf(stream, "%s%s: %s\n" BOUNDS_HEAD, index > 0 ? "\n" : "", funnel->name.data,
            funnel->definition);
    for (size_t step = 0; step < funnel->step_count; step++)
        fprintf(stream, "    STEP %zu", step + 1);
    fputc('\n', stream);
    for (size_t i = 0; i < history->period_count; i++) {
        const struct period *period = &history->periods[i];
        print_bounds(stream, period->from, period->to);
        for (size_t step = 0; step < funnel->step_count; step++)
            print_figure(stream, strlen("  STEP 1"), period_funnel_visits(period, index, step));
        fputc('\n', stream);
    }
}

static void print_funnels(FILE *stream, const struct history *history)
{
    if (history->schema->funnel_count == 0)
        fputs("The schema declares no funnel.\n", stream);
    for (size_t i = 0; i < history->schema->funnel_count; i++)
        print_funnel(stream, history, i);
}

void history_print_table(FILE *stream, const struct history *history, enum history_topic topic)
{
    static void (*const printers[HISTORY_TOPIC_COUNT])(FILE *, const struct history *) = {
        [HISTORY_EVENTS] = print_events,   [HISTORY_VISITORS] = print_visitors,
        [HISTORY_COHORTS] = print_cohorts, [HISTORY_FUNNELS] = print_funnels,
        [HISTORY_VISITS] = print_visits,
    };

    printers[topic](stream, history);
    for (size_t i = 0; i < history->note_count; i++)
        if (history->notes[i].topics & 1U << topic)
            fprintf(stream, "\n%s\n", history->notes[i].text);
}
