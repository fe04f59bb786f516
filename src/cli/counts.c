#include <errno.h>
#include <fcntl.h>
#include <sysexits.h>

#include "base/diag.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "tally/format.h"

enum { OPTION_FORMAT, OPTION_OUTPUT };

/* Past the output for the most combinations that a scan can hold. */
enum { EARLIER_MAX_BYTES = 256 * 1024 * 1024 };

static const struct format *chosen_format(const struct invocation *invocation)
{
    const char *name = invocation->options[OPTION_FORMAT];

    return name ? format_find(text_from(name)) : &format_table;
}

static int write_tally(const struct format *format, const struct tally *tally, const char *path)
{
    struct output output;
    int status = output_open(&output, path);

    if (status != EX_OK)
        return status;
    format->write(output.stream, tally);
    return output_commit(&output);
}

static void write_failure(const struct format *format, FILE *stream, const struct tally *tally,
                          struct text earlier)
{
    struct tally no_totals = *tally;

    no_totals.total_count = 0;
    if (earlier.length == 0)
        format->write(stream, &no_totals);
    else if (!format_amend(format, stream, earlier, tally->scan_errors))
        fwrite(earlier.data, 1, earlier.length, stream);
}

/* Totals that are too low would read as a reset, so a file never gets them. */
static int record_failure(const struct format *format, const struct tally *tally, const char *path)
{
    struct file_content earlier;
    struct output output;

    /* First, since it refuses a pipe or a terminal, on which reading would wait. */
    int status = output_open(&output, path);
    if (status != EX_OK)
        return status;
    int error = file_read(AT_FDCWD, path, 0, EARLIER_MAX_BYTES, &earlier);
    if (error && error != ENOENT) {
        diag_error("cannot read %s: %s", path, strerror(error));
        output_discard(&output);
        return EX_IOERR;
    }
    write_failure(format, output.stream, tally, file_content_text(&earlier));
    file_content_free(&earlier);
    return output_commit(&output);
}

static int count(struct workspace *workspace, const struct invocation *invocation)
{
    const struct format *format = chosen_format(invocation);
    const char *path = invocation->options[OPTION_OUTPUT];
    struct tally tally;
    struct problem problem;
    int status = reading_take(workspace, &tally, &problem);

    if (status != EX_OK)
        diag_error("%s", problem.text);
    if (status == EX_OK)
        status = write_tally(format, &tally, path);
    else if (path)
        record_failure(format, &tally, path);
    else if (status != READING_BAD_LEDGER && status != READING_WRONG_MODE)
        write_tally(format, &tally, NULL);
    tally_free(&tally);
    return status;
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
        },
    .examples = "usagelog counts\n"
                "usagelog counts --format csv > counts.csv\n"
                "usagelog counts --format prometheus --output /var/lib/usagelog/usagelog.prom",
    .run = run,
};
