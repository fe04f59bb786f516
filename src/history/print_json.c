/* Not through jansson, whose integers stop at 63 bits. No name, value or note needs escaping. */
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

static void print_total(FILE *stream, const struct tally *tally, struct cell cell)
{
    format_json_total(stream, &tally->totals[cell.column].event, cell.count);
}

static void print_funnels(FILE *stream, const struct schema *schema, const struct period *period)
{
    for (size_t i = 0; i < schema->funnel_count; i++) {
        fprintf(stream, "%s\"%s\": [", i > 0 ? ", " : "", schema->funnels[i].name.data);
        for (size_t step = 0; step < schema->funnels[i].step_count; step++)
            print_figure(stream, step > 0 ? ", " : "", history_funnel_sessions(period, i, step));
        fputc(']', stream);
    }
}

static void print_period(FILE *stream, const struct tally *tally, const struct period *period)
{
    print_bounds(stream, period->from, period->to);
    print_figure(stream, ", \"visitors\": ", period->visitors);
    print_figure(stream, ", \"engaged_visitors\": ", period->engaged_visitors);
    print_figure(stream, ", \"new_visitors\": ", period->new_visitors);
    print_figure(stream, ", \"visitor_days\": ", period->visitor_days);
    fputs(", \"totals\": [", stream);
    for (size_t i = 0; i < period->totals.length; i++) {
        fputs(i > 0 ? ", " : "", stream);
        print_total(stream, tally, period->totals.cells[i]);
    }
    fputs("], \"funnels\": {", stream);
    print_funnels(stream, tally->schema, period);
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
    const struct tally *tally = history->tally;
    struct history_notes notes;

    (void)topic;
    fprintf(stream, "{\n  \"format\": %d,\n  \"service\": \"%s\",\n  \"by\": \"%s\"", FORMAT,
            tally->schema->service.data, history_unit_name(history->unit));
    fprintf(stream, ",\n  \"min_sessions\": %" PRIu64, history->threshold);
    print_figure(stream, ",\n  \"visitors\": ", tally->figures.numbers[NUMBER_VISITORS]);
    print_figure(stream, ",\n  \"returned_visitors\": ", tally_returned_visitors(tally));
    fputs(",\n  \"periods\": [", stream);
    for (size_t i = 0; i < history->period_count; i++) {
        begin_item(stream, i);
        print_period(stream, tally, &history->periods[i]);
    }
    end_list(stream, history->period_count);
    fputs(",\n  \"undated\": [", stream);
    for (size_t i = 0; i < history->undated.length; i++) {
        begin_item(stream, i);
        print_total(stream, tally, history->undated.cells[i]);
    }
    end_list(stream, history->undated.length);
    fputs(",\n  \"cohorts\": [", stream);
    for (size_t i = 0; i < history->cohort_count; i++) {
        begin_item(stream, i);
        print_cohort(stream, &history->cohorts[i]);
    }
    end_list(stream, history->cohort_count);
    fputs(",\n  \"notes\": [", stream);
    history_find_notes(&notes, history);
    for (size_t i = 0; i < notes.count; i++) {
        begin_item(stream, i);
        fprintf(stream, "\"%s\"", notes.notes[i].text);
    }
    end_list(stream, notes.count);
    fputs("\n}\n", stream);
}
