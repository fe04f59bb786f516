/*
 * It uses printf for the same reason as counts/format_json.c. No name, value or note needs
 * escaping.
 */
#include <inttypes.h>

#include "counts/format.h"
#include "history/print.h"

enum { FORMAT = 1 };

static void print_figure(FILE *stream, const char *before, uint64_t figure)
{
    if (figure == HISTORY_NULL)
        fprintf(stream, "%snull", before);
    else
        fprintf(stream, "%s%" PRIu64, before, figure);
}

/* Each item of the outer lists starts a line. */
static void begin_item(FILE *stream, size_t index)
{
    fputs(index > 0 ? ",\n    " : "\n    ", stream);
}

static void end_list(FILE *stream, size_t count)
{
    fputs(count > 0 ? "\n  ]" : "]", stream);
}

static void print_bounds(FILE *stream, int from, int to)
{
    fprintf(stream, "{\"from\": \"%s\", \"to\": \"%s\"", date_format(from).text,
            date_format(to).text);
}

/* `period` is NULL for an undated total, which has no visits. */
static void print_total(FILE *stream, const struct history *history, const struct period *period,
                        struct cell cell)
{
    fputc('{', stream);
    format_json_total(stream, &history->totals[cell.column].event, cell.count);
    if (period)
        print_figure(stream, ", \"visits\": ",
                     period_visits(period, PERIOD_COMBINATION_VISITS, cell.column));
    fputc('}', stream);
}

static void print_event_visits(FILE *stream, const struct schema *schema,
                               const struct period *period)
{
    const struct row *visits = &period->rows[PERIOD_EVENT_VISITS];

    if (period->figures[PERIOD_VISITS] == HISTORY_NULL) {
        fputs("null", stream);
        return;
    }
    fputc('{', stream);
    for (size_t i = 0; i < visits->length; i++) {
        fprintf(stream, "%s\"%s\"", i > 0 ? ", " : "",
                schema->events[visits->cells[i].column].name.data);
        print_figure(stream, ": ", visits->cells[i].count);
    }
    fputc('}', stream);
}

static void print_funnels(FILE *stream, const struct schema *schema, const struct period *period)
{
    for (size_t i = 0; i < schema->funnel_count; i++) {
        fprintf(stream, "%s\"%s\": [", i > 0 ? ", " : "", schema->funnels[i].name.data);
        for (size_t step = 0; step < schema->funnels[i].step_count; step++)
            print_figure(stream, step > 0 ? ", " : "", period_funnel_visits(period, i, step));
        fputc(']', stream);
    }
}

static void print_period(FILE *stream, const struct history *history, const struct period *period)
{
    const struct row *totals = &period->rows[PERIOD_TOTALS];

    print_bounds(stream, period->from, period->to);
    for (size_t i = 0; i < PERIOD_FIGURE_COUNT; i++) {
        fprintf(stream, ", \"%s\"", period_figures[i].name);
        print_figure(stream, ": ", period->figures[i]);
    }
    fputs(", \"event_visits\": ", stream);
    print_event_visits(stream, history->schema, period);
    fputs(", \"totals\": [", stream);
    for (size_t i = 0; i < totals->length; i++) {
        fputs(i > 0 ? ", " : "", stream);
        print_total(stream, history, period, totals->cells[i]);
    }
    fputs("], \"funnels\": {", stream);
    print_funnels(stream, history->schema, period);
    fputs("}}", stream);
}

static void print_weeks(FILE *stream, const char *key, const uint64_t *weeks, size_t count)
{
    fprintf(stream, ", \"%s\": [", key);
    for (size_t i = 0; i < count; i++)
        print_figure(stream, i > 0 ? ", " : "", weeks[i]);
    fputc(']', stream);
}

static void print_cohort(FILE *stream, const struct cohort *cohort)
{
    print_bounds(stream, cohort->from, cohort->to);
    print_figure(stream, ", \"visitors\": ", cohort->visitors);
    print_weeks(stream, "returned", cohort->returned, cohort->week_count);
    print_weeks(stream, "engaged", cohort->engaged, cohort->week_count);
    fputc('}', stream);
}

void history_print_json(FILE *stream, const struct history *history, enum history_topic topic)
{
    (void)topic;
    fprintf(stream, "{\n  \"format\": %d,\n  \"service\": \"%s\",\n  \"by\": \"%s\"", FORMAT,
            history->schema->service.data, calendar_unit_name(history->request.unit));
    fprintf(stream, ",\n  \"min_sessions\": %" PRIu64, history->threshold);
    print_figure(stream, ",\n  \"visitors\": ", history->visitors);
    print_figure(stream, ",\n  \"returned_visitors\": ", history->returned_visitors);
    fputs(",\n  \"periods\": [", stream);
    for (size_t i = 0; i < history->period_count; i++) {
        begin_item(stream, i);
        print_period(stream, history, &history->periods[i]);
    }
    end_list(stream, history->period_count);
    fputs(",\n  \"undated\": [", stream);
    for (size_t i = 0; i < history->undated.length; i++) {
        begin_item(stream, i);
        print_total(stream, history, NULL, history->undated.cells[i]);
    }
    end_list(stream, history->undated.length);
    fputs(",\n  \"cohorts\": [", stream);
    for (size_t i = 0; i < history->cohort_count; i++) {
        begin_item(stream, i);
        print_cohort(stream, &history->cohorts[i]);
    }
    end_list(stream, history->cohort_count);
    fputs(",\n  \"notes\": [", stream);
    for (size_t i = 0; i < history->note_count; i++) {
        begin_item(stream, i);
        fprintf(stream, "\"%s\"", history->notes[i].text);
    }
    end_list(stream, history->note_count);
    fputs("\n}\n", stream);
}
