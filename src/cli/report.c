/* The command report: one offline HTML file of what the logs say. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/parse_option.h"
#include "cli/reading.h"
#include "history/history.h"
#include "report/data.h"
#include "report/marks.h"
#include "report/page.h"

enum {
    OPTION_OUTPUT,
    OPTION_SEALED,
    OPTION_MIN_SESSIONS,
    OPTION_MARKS,
    OPTION_NO_HISTORY,
    OPTION_ADD
};

/* For the file's readers, who are not told the root's path. NULL if there are figures. */
static const char *why_no_figures(int status, const struct tally *tally)
{
    if (status == EX_OK || tally->numbers[NUMBER_SESSIONS] > 0)
        return NULL;
    if (status == READING_BAD_LEDGER)
        return "The ledger of reclaimed logs is damaged, unreadable or from a newer usagelog, and "
               "every figure would be too low without it.";
    if (tally->root_missing)
        return "The directory of logs is missing. Its volume may not be mounted.";
    return "The logs could not be read. The command that made this report printed the cause.";
}

/* With the ledger damaged, the file at `path` may be the last record of the history. */
static bool write_previous_page(FILE *stream, const struct report *report, const char *path)
{
    struct file_content file;

    if (!report->problem || file_read(AT_FDCWD, path, 0, OUTPUT_MAX_BYTES, &file) != 0)
        return false;
    char *data = report_stale_data(report, page_find_data(file_content_text(&file)));
    bool kept = data;

    if (kept)
        page_rewrite(stream, file_content_text(&file), data);
    free(data);
    file_content_free(&file);
    return kept;
}

static bool write_new_page(FILE *stream, const struct report *report)
{
    char *data = report_data(report);

    if (!data)
        return false;
    page_write(stream, data);
    free(data);
    return true;
}

/* Closes the output. */
static int write_report(const struct report *report, struct output *output)
{
    const char *path = output->path;
    bool kept = write_previous_page(output->stream, report, path);
    bool written = kept || write_new_page(output->stream, report);

    if (!written)
        diag_error("out of memory");
    int status = output_close(output, written ? EX_OK : EX_OSERR);
    if (status == EX_OK && report->problem)
        diag_warning("%s %s, and says so", path,
                     kept ? "keeps its earlier figures" : "has no figures");
    else if (status == EX_OK && report->tally->scan_errors > 0)
        diag_warning("%s is partial, and says so", path);
    return status;
}

static void check_marks(const struct report *report)
{
    struct history weeks;

    if (history_make(&weeks, report->tally, &report->request)) {
        size_t count = weeks.period_count;

        marks_warn_outside(report->marks, count > 0 ? weeks.periods[0].from : DATE_NONE,
                           count > 0 ? weeks.periods[count - 1].to : DATE_NONE);
    }
    history_free(&weeks);
}

/* `report` has all that the options give. */
static int read_and_write(const struct workspace *workspace, const struct invocation *invocation,
                          struct report report)
{
    unsigned parts = FIGURES_RETURNS | FIGURES_PATHS | (report.with_history ? FIGURES_DATES : 0);
    struct tally tally;
    struct output output;
    struct problem problem;
    int status = output_open(&output, invocation->options[OPTION_OUTPUT], workspace->settings.root);

    if (status != EX_OK)
        return status;
    int read_status = reading_take_for(&output, "report", workspace,
                                       reading_wants(invocation, parts), &tally, &problem);
    if (read_status != EX_OK && report.request.is_sealed)
        tally_free(&tally); /* figures that lack some logs would change in a later report */
    report.tally = &tally;
    report.problem = why_no_figures(read_status, &tally);
    if (read_status != EX_OK)
        diag_error("%s", problem.text);
    else if (report.marks && report.with_history)
        check_marks(&report);
    status = read_status == READING_WRONG_MODE || tally.refused_addition
                 ? output_close(&output, read_status)
                 : write_report(&report, &output);
    tally_free(&tally);
    return status == EX_OK ? read_status : status;
}

static int make_report(struct workspace *workspace, const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    struct report report = {
        .request = {.unit = HISTORY_WEEK,
                    .min_sessions = HISTORY_DEFAULT_THRESHOLD,
                    .is_sealed = options[OPTION_SEALED] != NULL},
        .with_history = workspace->settings.history && !options[OPTION_NO_HISTORY],
    };

    if (!parse_option_positive("--min-sessions", options[OPTION_MIN_SESSIONS],
                               &report.request.min_sessions))
        return EX_USAGE;
    if (options[OPTION_MARKS]) {
        struct problem problem;

        report.marks = marks_read(options[OPTION_MARKS], &problem);
        if (!report.marks) {
            diag_error("%s", problem.text);
            return problem.status;
        }
    }
    if (report.marks && !report.with_history)
        diag_warning("the marks are left out, since USAGE_HISTORY is false");
    int status = read_and_write(workspace, invocation, report);
    json_decref(report.marks);
    return status;
}

/*
 * After --sealed has failed, an unsealed report must not stay at that path, where its readers now
 * expect a sealed one.
 */
static void remove_if_unsealed(const char *path)
{
    struct file_content file;

    if (file_read(AT_FDCWD, path, 0, OUTPUT_MAX_BYTES, &file) != 0)
        return;
    if (report_is_unsealed(page_find_data(file_content_text(&file))) && unlink(path) == 0)
        diag_warning("%s was not a sealed report, so it has been removed", path);
    file_content_free(&file);
}

static bool check_options(const char *const *options)
{
    if (!options[OPTION_OUTPUT])
        diag_error("report needs --output FILE, such as --output usage.html");
    else if (options[OPTION_MARKS] && options[OPTION_NO_HISTORY])
        diag_error("--marks are dates, so they cannot be given with --no-history");
    else if (options[OPTION_SEALED] && options[OPTION_NO_HISTORY])
        diag_error(
            "a sealed report has only dated figures, so it cannot be made with --no-history");
    else
        return true;
    return false;
}

static int run(const struct invocation *invocation)
{
    if (!check_options(invocation->options))
        return EX_USAGE;
    int status = workspace_run(invocation, WORKSPACE_SCHEMA, make_report);
    if (status != EX_OK && invocation->options[OPTION_SEALED])
        remove_if_unsealed(invocation->options[OPTION_OUTPUT]);
    return status;
}

const struct command report_command = {
    .name = "report",
    .summary = "Write a report as one offline HTML file",
    .description =
        "Shows whether usage is growing and what has changed, which views are used, the paths "
        "between them, funnels, which loads fail, whether visitors return, and every total. The "
        "file uses no network, and holds no ID and no event's time.\n"
        "If anything cannot be read, the file says so and the exit status is not 0. If nothing "
        "can be counted, a report that is already there keeps its figures, marked as out of date.",
    .options =
        {
            [OPTION_OUTPUT] = {"output", "FILE",
                               "Replace FILE atomically, with mode 0644. Required."},
            [OPTION_SEALED] = READING_SEALED_OPTION,
            [OPTION_MIN_SESSIONS] = {"min-sessions", "N",
                                     "Join days with fewer than N visitors. Withhold counts of "
                                     "returning visitors under N, and paths found in fewer than N "
                                     "logs. The default is 5. A local report withholds nothing."},
            [OPTION_MARKS] =
                {"marks", "FILE",
                 "Draw the dates in FILE, such as releases, on the charts. Each line "
                 "has a date and a label. In a file named *.md, each dated heading does."},
            [OPTION_NO_HISTORY] = {"no-history", NULL, "Write a report with no date in it."},
            [OPTION_ADD] = READING_ADD_OPTION,
        },
    .repeating = {"add"},
    .examples = "usagelog report --output usage.html\n"
                "usagelog report --output usage.html --marks releases.txt\n"
                "usagelog report --output public.html --min-sessions 20",
    .run = run,
};
