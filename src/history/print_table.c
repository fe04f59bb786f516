#include <inttypes.h>
#include <sys/param.h>

#include "counts/format.h"
#include "history/print.h"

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

static void print_totals(FILE *stream, const struct tally *tally, struct table_widths widths,
                         const struct period *period, const struct row *totals)
{
    for (size_t i = 0; i < totals->length; i++) {
        if (period)
            print_bounds(stream, period->from, period->to);
        else
            fprintf(stream, "%-*s", (int)strlen(BOUNDS_HEAD), "undated");
        fputs("  ", stream);
        format_table_total(stream, widths, &tally->totals[totals->cells[i].column].event,
                           totals->cells[i].count);
    }
}

static void print_events(FILE *stream, const struct history *history)
{
    fputs(BOUNDS_HEAD "  ", stream);
    struct table_widths widths = format_table_head(stream, history->tally);
    for (size_t i = 0; i < history->period_count; i++)
        print_totals(stream, history->tally, widths, &history->periods[i],
                     &history->periods[i].totals);
    print_totals(stream, history->tally, widths, NULL, &history->undated);
}

static void print_visitors(FILE *stream, const struct history *history)
{
    const uint64_t *numbers = history->tally->figures.numbers;
    bool has_joined = false;

    fputs(BOUNDS_HEAD "  VISITORS   ENGAGED       NEW  VISITOR DAYS\n", stream);
    for (size_t i = 0; i < history->period_count; i++) {
        const struct period *period = &history->periods[i];
        print_bounds(stream, period->from, period->to);
        print_figure(stream, strlen("VISITORS"), period->visitors);
        print_figure(stream, strlen("VISITORS"), period->engaged_visitors);
        print_figure(stream, strlen("VISITORS"), period->new_visitors);
        print_figure(stream, strlen("VISITOR DAYS"), period->visitor_days);
        fputc('\n', stream);
        has_joined |= period->visitors == HISTORY_NULL;
    }
    fprintf(stream, "\nVisitors in all:  %" PRIu64 "\nCame back:        %" PRIu64 "\n\n",
            numbers[NUMBER_VISITORS], tally_returned_visitors(history->tally));
    fputs(HISTORY_RETURNS_NOTE "\n", stream);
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
        fprintf(stream, "\nA dash stands for fewer than %" PRIu64 " visitors.\n",
                history->threshold);
}

static void print_funnel(FILE *stream, const struct history *history, size_t index)
{
    const struct funnel *funnel = &history->tally->schema->funnels[index];

    fprintf(stream, "%s%s: %s\n" BOUNDS_HEAD, index > 0 ? "\n" : "", funnel->name.data,
            funnel->definition);
    for (size_t step = 0; step < funnel->step_count; step++)
        fprintf(stream, "    STEP %zu", step + 1);
    fputc('\n', stream);
    for (size_t i = 0; i < history->period_count; i++) {
        const struct period *period = &history->periods[i];
        print_bounds(stream, period->from, period->to);
        for (size_t step = 0; step < funnel->step_count; step++)
            print_figure(stream, strlen("  STEP 1"), history_funnel_sessions(period, index, step));
        fputc('\n', stream);
    }
}

static void print_funnels(FILE *stream, const struct history *history)
{
    if (history->tally->schema->funnel_count == 0)
        fputs("The schema declares no funnel.\n", stream);
    for (size_t i = 0; i < history->tally->schema->funnel_count; i++)
        print_funnel(stream, history, i);
}

void history_print_table(FILE *stream, const struct history *history, enum history_topic topic)
{
    static void (*const printers[HISTORY_TOPIC_COUNT])(FILE *, const struct history *) = {
        [HISTORY_EVENTS] = print_events,
        [HISTORY_VISITORS] = print_visitors,
        [HISTORY_COHORTS] = print_cohorts,
        [HISTORY_FUNNELS] = print_funnels,
    };
    struct history_notes notes;

    printers[topic](stream, history);
    history_find_notes(&notes, history);
    for (size_t i = 0; i < notes.count; i++)
        if (notes.notes[i].topics & 1U << topic)
            fprintf(stream, "\n%s\n", notes.notes[i].text);
}
