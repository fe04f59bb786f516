#include <errno.h>
#include <sysexits.h>

#include "base/diag.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "counts/format.h"

enum { OPTION_FORMAT, OPTION_OUTPUT, OPTION_ADD };

static const struct format *chosen_format(const struct invocation *invocation)
{
    const char *name = invocation->options[OPTION_FORMAT];

    return name ? format_find(text_from(name)) : &format_table;
}

/*
 * Prometheus would take totals that are too low for a reset. So after a failed read, the output
 * file keeps its previous totals, and only scan_errors changes.
 */
static int write_failure(const struct format *format, const struct output *output,
                         const struct tally *tally)
{
    struct file_content previous;
    struct tally no_totals = *tally;
    int error = output_read_previous(output, &previous);

    if (error && error != ENOENT) {
        diag_error("cannot read %s: %s", output->path, strerror(error));
        return EX_IOERR;
    }
    no_totals.total_count = 0;
    if (previous.length == 0)
        format->write(output->stream, &no_totals);
    else if (!format_amend(format, output->stream, file_content_text(&previous),
                           tally->scan_errors))
        fwrite(previous.data, 1, previous.length, output->stream);
    file_content_free(&previous);
    return EX_OK;
}

/* Returns EX_OK if the output is to be kept. */
static int write_result(const struct format *format, const struct output *output,
                        const struct tally *tally, int status)
{
    if (tally->refused_addition)
        return status;
    if (status != EX_OK && output->path)
        return write_failure(format, output, tally);
    if (output->path && format == &format_prometheus)
        format_prometheus_time(output->stream, tally->schema, time(NULL));
    if (status != READING_BAD_LEDGER && status != READING_WRONG_MODE)
        format->write(output->stream, tally);
    return EX_OK;
}

static void warn_of_unfinished_lines(const struct tally *tally)
{
    uint64_t lines = tally->numbers[NUMBER_UNFINISHED_LINES];

    if (lines > 0)
        diag_warning("%ju of the lines are not counted, as they have no line end: a log's last "
                     "line lacks its LF, or its lines end in CR alone",
                     (uintmax_t)lines);
}

static int count(struct workspace *workspace, const struct invocation *invocation)
{
    struct output output;
    struct tally tally;
    struct problem problem;
    int written =
        output_open(&output, invocation->options[OPTION_OUTPUT], workspace->settings.root);
    int status = reading_take_for(&output, chosen_format(invocation)->name, workspace,
                                  reading_wants(invocation, 0), &tally, &problem);

    if (status != EX_OK)
        diag_error("%s", problem.text);
    if (written == EX_OK)
        written =
            output_close(&output, write_result(chosen_format(invocation), &output, &tally, status));
    if (!output.path) /* a timer would repeat it every minute */
        warn_of_unfinished_lines(&tally);
    tally_free(&tally);
    return status == EX_OK ? written : status;
}

static int run(const struct invocation *invocation)
{
    if (chosen_format(invocation))
        return workspace_run(invocation, WORKSPACE_SCHEMA, count);
    diag_error("--format: expected table, json, csv or prometheus");
    return EX_USAGE;
}

const struct command counts_command = {
    .name = "counts",
    .summary = "Print the total of each event and combination of fields",
    .description = "Adds up the live logs and those that were reclaimed. The totals are exact "
                   "while the pool, reclaim and compact run, and only read access is needed.\n"
                   "If anything cannot be read, the exit status is not 0, and an --output file "
                   "keeps its earlier totals with scan_errors raised.",
    .options =
        {
            [OPTION_FORMAT] = {"format", "table|json|csv|prometheus", "The default is table."},
            [OPTION_OUTPUT] = OUTPUT_OPTION,
            [OPTION_ADD] = READING_ADD_OPTION,
        },
    .repeating = {"add"},
    .examples = "usagelog counts\n"
                "usagelog counts --format csv > counts.csv\n"
                "usagelog counts --format prometheus --output /var/lib/usagelog/usagelog.prom",
    .run = run,
};
