/* The command report: one offline HTML file of what the logs say. */
#include <stdlib.h>

#include "base/diag.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "report/data.h"
#include "report/page.h"

enum { OPTION_OUTPUT, OPTION_MIN_SESSIONS };

enum { DEFAULT_MIN_SESSIONS = 5 };

/* 0 if the option is not a number. */
static uint64_t min_sessions_of(const struct invocation *invocation)
{
    const char *given = invocation->options[OPTION_MIN_SESSIONS];
    uint64_t number;

    if (!given)
        return DEFAULT_MIN_SESSIONS;
    return text_to_number(text_from(given), &number) ? number : 0;
}

/* For the file's readers, who are not told the root's path. NULL if there are figures. */
static const char *why_no_figures(int status, const struct tally *tally)
{
    if (status == EX_OK || tally->live.logs > 0 || tally->sums.sessions.all > 0)
        return NULL;
    if (status == READING_BAD_LEDGER)
        return "The ledger of reclaimed logs is damaged, unreadable or from a newer usagelog, and "
               "every figure would be too low without it.";
    if (tally->root_missing)
        return "The directory of logs is missing. Its volume may not be mounted.";
    return "The logs could not be read. The command that made this report printed the cause.";
}

static int write_page(const char *data, const char *path)
{
    struct output output;
    int status = output_open(&output, path);

    if (status != EX_OK)
        return status;
    page_write(output.stream, data);
    return output_commit(&output);
}

static int write_report(const struct report *report, const char *path)
{
    char *data = report_data(report);
    int status = data ? write_page(data, path) : EX_OSERR;

    if (!data)
        diag_error("out of memory");
    free(data);
    return status;
}

static int make_report(struct workspace *workspace, const struct invocation *invocation)
{
    const char *path = invocation->options[OPTION_OUTPUT];
    struct tally tally;
    struct problem problem;
    int read_status = reading_take(workspace, &tally, &problem);
    const struct report report = {&tally, workspace->settings.hosted, min_sessions_of(invocation),
                                  why_no_figures(read_status, &tally)};

    if (read_status != EX_OK)
        diag_error("%s", problem.text);
    int status = write_report(&report, path);
    if (status == EX_OK && read_status != EX_OK)
        diag_warning("%s %s, and says so", path, report.problem ? "has no figures" : "is partial");
    tally_free(&tally);
    return status == EX_OK ? read_status : status;
}

static int run(const struct invocation *invocation)
{
    if (!invocation->options[OPTION_OUTPUT])
        diag_error("report needs --output FILE, such as --output usage.html");
    else if (min_sessions_of(invocation) == 0)
        diag_error("--min-sessions: expected a whole number, 1 or more");
    else
        return workspace_run(invocation, WORKSPACE_SCHEMA, make_report);
    return EX_USAGE;
}

const struct command report_command = {
    .name = "report",
    .summary = "Write a report as one offline HTML file",
    .description =
        "Shows which views are used, the paths between them, which loads fail, whether sessions "
        "return, and every total. The file uses no network and holds no ID or time.\n"
        "If anything cannot be read, the file is still written and says so, and the exit status "
        "is not 0.",
    .options =
        {
            [OPTION_OUTPUT] = {"output", "FILE",
                               "Replace FILE atomically, with mode 0644. Required."},
            [OPTION_MIN_SESSIONS] =
                {"min-sessions", "N",
                 "Withhold reach, paths and return that rest on fewer than N "
                 "sessions. The default is 5. A local report withholds nothing."},
        },
    .examples = "usagelog report --output usage.html\n"
                "usagelog report --output public.html --min-sessions 20",
    .run = run,
};
