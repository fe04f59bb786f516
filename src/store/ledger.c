/* Reads a ledger a line at a time. store/ledger_write.c writes one. */
#include "store/ledger.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/string_stream.h"
#include "store/ledger_lines.h"

enum { FIRST_LINE_MAX_BYTES = 64 };

struct parser {
    struct ledger *ledger;
    unsigned parts;
    FILE *stream;
    char *storage;    /* for the longest line; only the pages that are used take memory */
    struct text line; /* the one that is to be parsed next, without its line end */
    bool has_line;    /* false at the checksum, at the end, and at what is no whole line */
    size_t bytes;     /* of all lines up to that one */
    uLong checksum;   /* of the same lines */
};

/* Lines */

static void read_line(struct parser *parser, int max_bytes)
{
    struct text line = text_from(fgets(parser->storage, max_bytes, parser->stream));
    struct text rest = line;

    parser->bytes += line.length;
    parser->has_line = line.length > 0 && line.data[line.length - 1] == '\n' &&
                       parser->bytes <= LEDGER_MAX_BYTES &&
                       !text_skip(&rest, TEXT(LEDGER_CHECKSUM_NAME));
    if (parser->has_line)
        parser->checksum = crc32_z(parser->checksum, (const Bytef *)line.data, line.length--);
    parser->line = line;
}

static void advance(struct parser *parser)
{
    read_line(parser, LEDGER_LINE_MAX_BYTES);
}

static bool is_at(const struct parser *parser, struct text start)
{
    struct text line = parser->line;

    return parser->has_line && text_skip(&line, start);
}

/* Passes over any lines that are left. */
static bool ends_in_its_checksum(struct parser *parser)
{
    char expected[sizeof LEDGER_CHECKSUM_NAME "01234567\n"];

    while (parser->has_line)
        advance(parser);
    snprintf(expected, sizeof expected, LEDGER_CHECKSUM_FORMAT, parser->checksum & UINT32_MAX);
    return text_equals(parser->line, text_from(expected)) && getc(parser->stream) == EOF;
}

static bool take_number(struct parser *parser, const char *name, uint64_t *number)
{
    struct text line = parser->line;
    bool parsed = parser->has_line && text_equals(text_take(&line, ' '), text_from(name)) &&
                  text_to_number(line, number);

    if (parsed)
        advance(parser);
    return parsed;
}

/* Tables and days */

static bool is_key(const struct ledger_table_form *form, struct text key)
{
    if (!form->has_lists)
        return form->is_member(key);
    do {
        if (!form->is_member(text_take(&key, FIGURES_SEPARATOR)))
            return false;
    } while (key.length > 0);
    return true;
}

static bool parse_entry(struct counters *table, enum figures_table which, struct text line)
{
    struct amount amount = {0};

    return text_to_number(text_take(&line, ' '), &amount.count) &&
           text_to_number(text_take(&line, ' '), ledger_second_number(&amount, which)) &&
           is_key(&ledger_tables[which], line) && !counters_find(table, line) &&
           counters_add(table, line, amount);
}

static bool parse_cells(struct text rest, size_t columns, struct cell *cells, size_t *count)
{
    for (size_t column = 0; rest.length > 0;) {
        struct text word = text_take(&rest, ' ');
        bool is_gap = text_skip(&word, TEXT("-"));
        uint64_t number;
        if (!text_to_number(word, &number) || (is_gap ? number : 1) > columns - column)
            return false;
        if (!is_gap)
            cells[(*count)++] = (struct cell){(uint32_t)column, number};
        column += is_gap ? number : 1;
    }
    return true;
}

static bool parse_day(struct timeline *timeline, size_t columns, struct text line)
{
    int day = date_parse(text_take(&line, ' '));
    struct cell *cells = reallocarray(NULL, line.length / 2 + 1, sizeof *cells);
    size_t count = 0;
    bool parsed = cells && day != DATE_NONE && timeline_row(timeline, day)->length == 0 &&
                  parse_cells(line, columns, cells, &count) &&
                  timeline->cell_count + count <= FIGURES_MAX_DATED &&
                  timeline_add(timeline, day, cells, count);

    free(cells);
    return parsed;
}

static size_t count_columns(const struct figures *figures, enum figures_timeline timeline)
{
    enum figures_table table = figures_columns_of(timeline);

    return table == TABLE_COUNT ? ledger_timelines[timeline].fixed_columns
                                : figures->tables[table].length;
}

static bool leaves_out(const struct parser *parser, unsigned part)
{
    bool left_out = (parser->parts & part) != part;

    parser->ledger->left_out_parts |= left_out;
    return left_out;
}

static bool parse_figure(const struct parser *parser, struct figures *figures)
{
    struct text line = parser->line;
    struct text name = text_take(&line, ' ');

    for (enum figures_table i = 0; i < TABLE_COUNT; i++)
        if (text_equals(name, text_from(ledger_tables[i].name)))
            return leaves_out(parser, ledger_tables[i].part) ||
                   parse_entry(&figures->tables[i], i, line);
    for (enum figures_timeline i = 0; i < TIMELINE_COUNT; i++)
        if (text_equals(name, text_from(ledger_timelines[i].name)))
            return leaves_out(parser, FIGURES_DATES) ||
                   parse_day(&figures->timelines[i], count_columns(figures, i), line);
    return false;
}

/* Sections */

/* For the caller to free. NULL if memory has run out. */
static char *take_rules(struct parser *parser)
{
    struct string_stream text;

    if (parser->ledger->version < 3)
        return strdup(RULES_BY_LOG);
    if (string_stream_open(&text))
        for (; is_at(parser, TEXT(RULES_PREFIX)); advance(parser))
            fprintf(text.stream, "%.*s\n", TEXT_ARGS(parser->line));
    return string_stream_close(&text);
}

/* Format 1 knew only sessions, so each of them is a visitor. */
static void migrate_from_1(uint64_t *numbers)
{
    numbers[NUMBER_VISITORS] = numbers[NUMBER_UNLINKED_VISITORS] = numbers[NUMBER_SESSIONS];
    for (size_t days = 2; days <= FIGURES_DAY_CLASSES; days++)
        count_up(&numbers[NUMBER_RETURNED_VISITORS], numbers[NUMBER_ACTIVE_DAYS + days - 1]);
}

static bool take_figures(struct parser *parser, struct figures *figures)
{
    bool is_first_format = parser->ledger->version == 1;

    for (size_t i = 0; i < (is_first_format ? NUMBER_FOLLOWED_ENGAGEMENT : NUMBER_COUNT); i++)
        if (!take_number(parser, ledger_number_names[i], &figures->numbers[i]))
            return false;
    if (is_first_format)
        migrate_from_1(figures->numbers);
    for (; parser->has_line && !is_at(parser, TEXT(RULES_PREFIX)); advance(parser))
        if (!parse_figure(parser, figures))
            return false;
    return true;
}

static bool take_sections(struct parser *parser)
{
    for (struct section **end = &SLIST_FIRST(&parser->ledger->sections); parser->has_line;
         end = &SLIST_NEXT(*end, link)) {
        struct rules rules;
        if (!rules_parse(&rules, take_rules(parser)))
            return false;
        *end = section_create(&rules);
        if (!*end || !take_figures(parser, &(*end)->figures))
            return false;
    }
    return true;
}

/* The whole */

static bool take_head(struct parser *parser)
{
    struct ledger *ledger = parser->ledger;
    bool parsed =
        ledger->kind == LEDGER_OF_ROOT
            ? take_number(parser, "batch", &ledger->round)
            : take_number(parser, "live_logs", &ledger->live_logs) &&
                  (ledger->version < 3 || take_number(parser, "taken_day", &ledger->taken_day));

    if (!parsed || (ledger->version > 1 && !take_number(parser, "site", &ledger->site)))
        return false;
    for (; is_at(parser, TEXT(LEDGER_REFUSED_NAME " ")); advance(parser))
        if (!leaves_out(parser, FIGURES_DATES) &&
            !parse_day(&ledger->refused, 1, text_after(parser->line, sizeof LEDGER_REFUSED_NAME)))
            return false;
    return true;
}

static bool refuse(const struct parser *parser, const char *cause, struct problem *problem)
{
    const struct ledger_kind_form *kind = &ledger_kinds[parser->ledger->kind];

    if (ferror(parser->stream))
        return FAIL_AS(problem, EX_DATAERR, "cannot read the %s: %s", kind->name, strerror(errno));
    return FAIL_AS(problem, EX_DATAERR, "the %s is damaged (%s); %s", kind->name, cause,
                   kind->remedy);
}

static bool check_first_line(struct parser *parser, struct problem *problem)
{
    const struct ledger_kind_form *kind = &ledger_kinds[parser->ledger->kind];
    const struct ledger_kind_form *other = &ledger_kinds[!parser->ledger->kind];
    struct text first = parser->line;
    struct text magic = text_take(&first, ' ');
    uint64_t version;

    if (text_equals(magic, text_from(other->magic)))
        return FAIL_AS(problem, EX_DATAERR,
                       "expected a %s, but this is a %s, which cannot stand in for one", kind->name,
                       other->name);
    if (!text_equals(magic, text_from(kind->magic)) || !text_to_number(first, &version) ||
        version == 0)
        return refuse(parser, "it does not start with its format", problem);
    parser->ledger->version = version;
    return version <= LEDGER_VERSION ||
           FAIL_AS(problem, EX_DATAERR,
                   "the %s has format %" PRIu64 ", which needs a newer usagelog", kind->name,
                   version);
}

static bool parse(struct parser *parser, struct problem *problem)
{
    read_line(parser, FIRST_LINE_MAX_BYTES);
    if (!check_first_line(parser, problem))
        return false;
    advance(parser);
    bool parsed = take_head(parser) && take_sections(parser);
    if (!ends_in_its_checksum(parser))
        return refuse(parser, "its checksum is wrong or missing", problem);
    return parsed || refuse(parser, "a line makes no sense", problem);
}

bool ledger_read(struct ledger *ledger, FILE *stream, unsigned parts, struct problem *problem)
{
    struct parser parser = {.ledger = ledger,
                            .parts = parts,
                            .stream = stream,
                            .storage = malloc(LEDGER_LINE_MAX_BYTES)};
    bool parsed = parser.storage ? parse(&parser, problem) : FAIL(problem, "out of memory");

    free(parser.storage);
    return parsed;
}

void ledger_free(struct ledger *ledger)
{
    timeline_free(&ledger->refused);
    sections_free(&ledger->sections);
    *ledger = (struct ledger){0};
}
