#include "base/diag.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/parse_option.h"
#include "cli/reading.h"
#include "history/print.h"

#define TOPICS "events|visitors|cohorts|funnels|visits"
#define UNITS "day|week|month"
#define FORMATS "table|csv|json"

enum {
    OPTION_BY,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_EVENT,
    OPTION_WHERE,
    OPTION_SEALED,
    OPTION_MIN_SESSIONS,
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_ADD,
};

enum { REPEATS_ADD, REPEATS_EVENT, REPEATS_WHERE };

enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };

static const char *const format_names[] = {"table", "csv", "json"};

struct question {
    struct history_request request;
    size_t topic, format;
};

static bool read_question(struct question *question, const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    struct history_request *request = &question->request;
    const char *word = invocation->operand_count > 0 ? invocation->operands[0] : NULL;
    size_t unit = HISTORY_WEEK;

    *question = (struct question){.request.min_sessions = HISTORY_DEFAULT_THRESHOLD,
                                  .topic = HISTORY_VISITORS};
    if (invocation->operand_count > 1) {
        diag_error("unexpected argument %s; see usagelog history --help", invocation->operands[1]);
        return false;
    }
    if (!parse_option_choice("history", word, TOPICS, &question->topic) ||
        !parse_option_choice("--by", options[OPTION_BY], UNITS, &unit) ||
        !parse_option_choice("--format", options[OPTION_FORMAT], FORMATS, &question->format) ||
        !parse_option_date("--since", options[OPTION_SINCE], &request->since) ||
        !parse_option_date("--until", options[OPTION_UNTIL], &request->until) ||
        !parse_option_positive("--min-sessions", options[OPTION_MIN_SESSIONS],
                               &request->min_sessions))
        return false;
    request->unit = (enum history_unit)unit;
    request->is_sealed = options[OPTION_SEALED] != NULL;
    if (request->until == DATE_NONE || request->since <= request->until)
        return true;
    diag_error("--since %s is after --until %s", date_format(request->since).text,
               date_format(request->until).text);
    return false;
}

static bool read_selection(struct question *question, const struct schema *schema,
                           const struct repeats *repeats)
{
    struct selection *selection = &question->request.selection;
    bool has_rows = question->format == FORMAT_JSON || question->topic == HISTORY_EVENTS ||
                    question->topic == HISTORY_VISITS;
    struct problem problem = {.text = "--event and --where narrow only the tables events and "
                                      "visits, and JSON; name one of those"};

    *selection =
        (struct selection){schema, repeats[REPEATS_EVENT].values, repeats[REPEATS_EVENT].count,
                           repeats[REPEATS_WHERE].values, repeats[REPEATS_WHERE].count};
    if ((has_rows || selection_has_all(selection)) && selection_check(selection, &problem))
        return true;
    diag_error("%s", problem.text);
    return false;
}

/* CSV has no place for the notes, so they go to standard error. */
static void tell_notes(const struct history *history, size_t topic)
{
    for (size_t i = 0; i < history->note_count; i++)
        if (history->notes[i].topics & 1U << topic)
            diag_info("%s", history->notes[i].text);
}

static int print_history(FILE *stream, const struct tally *tally, const struct question *question)
{
    static void (*const printers[])(FILE *, const struct history *, enum history_topic) = {
        [FORMAT_TABLE] = history_print_table,
        [FORMAT_CSV] = history_print_csv,
        [FORMAT_JSON] = history_print_json,
    };
    struct history history;
    bool made = history_make(&history, tally, &question->request);

    if (!made)
        diag_error("out of memory");
    if (made)
        printers[question->format](stream, &history, (enum history_topic)question->topic);
    if (made && question->format == FORMAT_CSV)
        tell_notes(&history, question->topic);
    history_free(&history);
    return made ? EX_OK : EX_OSERR;
}

/* Figures that lack some logs would pass for a quiet time, so a failed read gives none. */
static int answer(struct workspace *workspace, const struct invocation *invocation)
{
    struct question question;
    struct output output;
    struct tally tally;
    struct problem problem;

    if (!read_question(&question, invocation) ||
        !read_selection(&question, &workspace->schema, invocation->repeats))
        return EX_USAGE;
    int status = output_open(&output, invocation->options[OPTION_OUTPUT], workspace->settings.root);
    if (status != EX_OK)
        return status;
    status = reading_take_for(&output, format_names[question.format], workspace,
                              reading_wants(invocation, FIGURES_RETURNS | FIGURES_DATES), &tally,
                              &problem);
    if (status == EX_OK)
        status = print_history(output.stream, &tally, &question);
    else
        diag_error("%s", problem.text);
    tally_free(&tally);
    return output_close(&output, status);
}

static int run(const struct invocation *invocation)
{
    return workspace_run(invocation, WORKSPACE_SCHEMA, answer);
}

const struct command history_command = {
    .name = "history",
    .operands = "[" TOPICS "]",
    .summary = "Print visitors, visits, events, cohorts or funnels over time",
    .description =
        "Gives exact figures for each day, week or month, over the live logs and those "
        "that were reclaimed. Days are UTC, and weeks run from Monday. The word picks "
        "the table, and the default is visitors. JSON has them all.\n"
        "Quiet days are joined, so that no period singles anyone out. If anything cannot "
        "be read, the exit status is not 0 and nothing is written.",
    .options =
        {
            [OPTION_BY] = {"by", UNITS, "The default is week."},
            [OPTION_SINCE] = {"since", "DATE",
                              "Leave out the periods and cohorts that end before DATE, such as "
                              "2026-03-02, or 7d or 4w for so long ago."},
            [OPTION_UNTIL] = {"until", "DATE", "Leave out those that begin after DATE."},
            [OPTION_EVENT] = {"event", "NAME",
                              "Give only the rows of this event. May be repeated."},
            [OPTION_WHERE] = {"where", "FIELD=VALUE",
                              "Give only the rows with this value. May be repeated, for other "
                              "fields or for more values of one."},
            [OPTION_SEALED] = READING_SEALED_OPTION,
            [OPTION_MIN_SESSIONS] = {"min-sessions", "N",
                                     "Join days until they have at least N visitors. The default "
                                     "is 5. A local install's own data has no threshold."},
            [OPTION_FORMAT] = {"format", FORMATS, "The default is table."},
            [OPTION_OUTPUT] = OUTPUT_OPTION,
            [OPTION_ADD] = READING_ADD_OPTION,
        },
    .repeating = {[REPEATS_ADD] = "add", [REPEATS_EVENT] = "event", [REPEATS_WHERE] = "where"},
    .examples = "usagelog history\n"
                "usagelog history events --by day --since 2026-11-01 --until 2026-11-30\n"
                "usagelog history cohorts --format csv --output cohorts.csv",
    .run = run,
};
