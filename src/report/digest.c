#include "report/digest.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/param.h>

#include "report/digest_rows.h"

#define HEAD_NOW "This period"
#define HEAD_BEFORE "Before"

struct printer {
    FILE *stream;
    bool is_markdown;
    const struct digest_rows *rows;
};

struct cell_text {
    char text[96];
};

PRINTF_LIKE(1, 2)
static struct cell_text cell_of(const char *format, ...)
{
    struct cell_text cell;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cell.text, sizeof cell.text, format, arguments);
    va_end(arguments);
    return cell;
}

static bool is_word_byte(struct text text, size_t index)
{
    return index < text.length && isalnum((unsigned char)text.data[index]);
}

/* Prints a name or a label so that it can become no markup, link or mention. */
static void print_words(const struct printer *printer, struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        bool is_inside_word = i > 0 && is_word_byte(text, i - 1) && is_word_byte(text, i + 1);
        bool starts_address =
            i >= 3 && text_equals_any_case((struct text){text.data + i - 3, 4}, TEXT("www."));

        if (!printer->is_markdown || (byte == '_' && is_inside_word))
            fputc(byte, printer->stream);
        else if (byte == '@')
            fputs("@&#8288;", printer->stream); /* an invisible joiner, since \@ still notifies */
        else if (strchr("<>&", byte))
            fputs(byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : "&amp;", printer->stream);
        else
            fprintf(printer->stream, "%s%c",
                    strchr("\\`*_~[]()!#|:$", byte) || starts_address ? "\\" : "", byte);
    }
}

static bool is_known(const struct digest_row *row, struct digest_value value)
{
    return value.count != HISTORY_NULL &&
           (!row->is_rate || (value.whole != HISTORY_NULL && value.whole > 0));
}

static double percent_of(struct digest_value value)
{
    return 100.0 * (double)value.count / (double)value.whole;
}

static struct cell_text describe_value(const struct digest_row *row, struct digest_value value)
{
    if (row->is_rate && value.whole == 0)
        return cell_of("none");
    if (!is_known(row, value))
        return cell_of("unknown");
    if (!row->is_rate)
        return cell_of("%" PRIu64, value.count);
    return cell_of("%.1f%% (%" PRIu64 "/%" PRIu64 ")", percent_of(value), value.count, value.whole);
}

static int length_of(const struct period *period)
{
    return period->to - period->from + 1;
}

/* Counts are compared for each day, since a period of joined weeks is longer than its neighbour. */
static struct cell_text describe_change(const struct digest_rows *rows,
                                        const struct digest_row *row)
{
    if (!rows->before || !is_known(row, row->now) || !is_known(row, row->before))
        return (struct cell_text){""};
    if (row->is_rate)
        return cell_of("%+.1f pts", percent_of(row->now) - percent_of(row->before));
    if (row->before.count == 0)
        return (struct cell_text){""};
    double now = (double)row->now.count / length_of(rows->now);
    double before = (double)row->before.count / length_of(rows->before);

    return cell_of("%+.0f%%", 100 * (now / before - 1));
}

enum { COLUMN_NAME, COLUMN_NOW, COLUMN_BEFORE, COLUMN_CHANGE, COLUMN_COUNT };

/* A line of the table. Its first column is `label` and `name`; cells[COLUMN_NAME] is unused. */
struct table_line {
    const char *label;
    struct text name;
    struct cell_text cells[COLUMN_COUNT];
};

static struct table_line line_of(const struct digest_rows *rows, size_t number)
{
    if (number == 0) {
        bool are_unequal = rows->before && length_of(rows->before) != length_of(rows->now);

        return (struct table_line){
            .label = "",
            .cells = {[COLUMN_NOW] = {HEAD_NOW},
                      [COLUMN_BEFORE] = {HEAD_BEFORE},
                      [COLUMN_CHANGE] = cell_of("Change%s", are_unequal ? " a day" : "")},
        };
    }
    const struct digest_row *row = &rows->rows[number - 1];

    return (struct table_line){
        .label = row->label,
        .name = row->name,
        .cells = {[COLUMN_NOW] = describe_value(row, row->now),
                  [COLUMN_BEFORE] = describe_value(row, row->before),
                  [COLUMN_CHANGE] = describe_change(rows, row)},
    };
}

static int width_of(const struct table_line *line, size_t column)
{
    if (column != COLUMN_NAME)
        return (int)strlen(line->cells[column].text);
    return (int)(strlen(line->label) + (line->name.length > 0 ? line->name.length + 1 : 0));
}

static void print_line(const struct printer *printer, const struct table_line *line,
                       const int *widths, size_t columns)
{
    FILE *stream = printer->stream;

    fprintf(stream, "%s%s%s", printer->is_markdown ? "| " : "", line->label,
            line->name.length > 0 ? " " : "");
    print_words(printer, line->name);
    if (!printer->is_markdown)
        fprintf(stream, "%*s", widths[COLUMN_NAME] - width_of(line, COLUMN_NAME), "");
    for (size_t column = COLUMN_NOW; column < columns; column++) {
        const char *text = line->cells[column].text;

        if (printer->is_markdown)
            fprintf(stream, " | %s", text);
        else if (*text)
            fprintf(stream, "  %*s", widths[column], text);
    }
    fputs(printer->is_markdown ? " |\n" : "\n", stream);
}

static void print_table(const struct printer *printer)
{
    const struct digest_rows *rows = printer->rows;
    size_t columns = rows->before ? COLUMN_COUNT : COLUMN_BEFORE;
    int widths[COLUMN_COUNT] = {0};

    for (size_t number = 0; number <= rows->count; number++) {
        struct table_line line = line_of(rows, number);

        for (size_t column = 0; column < columns; column++)
            widths[column] = MAX(widths[column], width_of(&line, column));
    }
    for (size_t number = 0; number <= rows->count; number++) {
        struct table_line line = line_of(rows, number);

        print_line(printer, &line, widths, columns);
        if (number == 0 && printer->is_markdown)
            fputs(rows->before ? "|---|--:|--:|--:|\n" : "|---|--:|\n", printer->stream);
    }
}

static void print_title(const struct printer *printer, struct text service)
{
    const struct period *now = printer->rows->now;
    const struct period *before = printer->rows->before;
    const char *bold = printer->is_markdown ? "**" : "";

    fprintf(printer->stream, "%sUse of ", bold);
    print_words(printer, service);
    fprintf(printer->stream, ", %s to %s%s", date_format(now->from).text, date_format(now->to).text,
            bold);
    if (before)
        fprintf(printer->stream, ", beside %s to %s", date_format(before->from).text,
                date_format(before->to).text);
    fputs("\n\n", printer->stream);
}

static void start_note(const struct printer *printer, const char *label)
{
    fprintf(printer->stream, "%s%s: ", printer->is_markdown ? "- " : "", label);
}

static void print_other_funnels(const struct printer *printer, const struct schema *schema)
{
    size_t first = printer->rows->funnel_count;

    if (first < schema->funnel_count)
        start_note(printer, "Other funnels");
    for (size_t i = first; i < schema->funnel_count; i++) {
        struct digest_row row = digest_funnel_row(printer->rows, schema, i);

        print_words(printer, row.name);
        fprintf(printer->stream, " %s%s", describe_value(&row, row.now).text,
                i + 1 < schema->funnel_count ? ", " : "\n");
    }
}

static void print_marks(const struct printer *printer, const json_t *marks)
{
    const struct period *period = printer->rows->now;
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(marks); i++) {
        const json_t *mark = json_array_get(marks, i);
        const char *date = json_string_value(json_object_get(mark, "date"));
        int day = date_parse(text_from(date));

        if (day < period->from || day > period->to)
            continue;
        if (count++ == 0)
            start_note(printer, "Marks");
        fprintf(printer->stream, "%s%s ", count > 1 ? "; " : "", date);
        print_words(printer, text_from(json_string_value(json_object_get(mark, "label"))));
    }
    if (count > 0)
        fputc('\n', printer->stream);
}

static uint64_t refused_in(const struct period *period)
{
    uint64_t refused = period ? period->figures[PERIOD_REFUSED_BATCHES] : 0;

    return refused == HISTORY_NULL ? 0 : refused;
}

static void print_refusals(const struct printer *printer)
{
    uint64_t now = refused_in(printer->rows->now);
    uint64_t before = refused_in(printer->rows->before);

    if (now == 0 && before == 0)
        return;
    start_note(printer, "Refused batches");
    fprintf(printer->stream, "%" PRIu64 " in this period", now);
    if (before > 0)
        fprintf(printer->stream, " and %" PRIu64 " in the one before", before);
    fputs(", so some figures are too low.\n", printer->stream);
}

bool digest_print(FILE *stream, const struct history *history, const json_t *marks,
                  enum digest_format format)
{
    struct digest_rows rows;
    const struct printer printer = {stream, format == DIGEST_MARKDOWN, &rows};

    if (history->period_count == 0) {
        /* Such a history always has notes, and the first says why. */
        fprintf(stream, "There is no sealed period to report on. %s\n", history->notes[0].text);
        return true;
    }
    if (!digest_rows_make(&rows, history))
        return false;
    print_title(&printer, history->schema->service);
    print_table(&printer);
    fputc('\n', stream);
    print_other_funnels(&printer, history->schema);
    print_marks(&printer, marks);
    print_refusals(&printer);
    return true;
}

bool digest_has_figures(struct text text)
{
    return memmem(text.data, text.length, HEAD_NOW, strlen(HEAD_NOW));
}
