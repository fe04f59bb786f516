/* The command digest: the last sealed week in a few lines, for a mail or a chat. */
#include "report/digest.h"

#include "base/diag.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/parse_option.h"
#include "cli/reading.h"
#include "report/marks.h"

#define FORMATS "text|markdown"

enum { OPTION_FORMAT, OPTION_MARKS, OPTION_MIN_SESSIONS, OPTION_OUTPUT, OPTION_ADD };

struct digest_request {
    struct history_request history;
    size_t format;
    json_t *marks;
};

static int print_digest(FILE *stream, const struct tally *tally,
                        const struct digest_request *request)
{
    struct history history;
    bool printed =
        history_make(&history, tally, &request->history) &&
        digest_print(stream, &history, request->marks, (enum digest_format)request->format);

    if (!printed)
        diag_error("out of memory");
    history_free(&history);
    return printed ? EX_OK : EX_OSERR;
}

/* Figures that lack some logs would pass for a quiet week, so a failed read gives none. */
static int read_and_print(const struct workspace *workspace, const struct invocation *invocation,
                          const struct digest_request *request)
{
    struct output output;
    struct tally tally;
    struct problem problem;
    int status = output_open(&output, invocation->options[OPTION_OUTPUT], workspace->settings.root);

    if (status != EX_OK)
        return status;
    status = reading_take_for(&output, "digest", workspace,
                              reading_wants(invocation, FIGURES_RETURNS | FIGURES_DATES), &tally,
                              &problem);
    if (status == EX_OK)
        status = print_digest(output.stream, &tally, request);
    else
        diag_error("%s", problem.text);
    tally_free(&tally);
    return output_close(&output, status);
}

static int answer(struct workspace *workspace, const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    struct digest_request request = {
        .history = {.unit = HISTORY_WEEK,
                    .min_sessions = HISTORY_DEFAULT_THRESHOLD,
                    .is_sealed = true},
    };
    struct problem problem;

    if (!parse_option_choice("--format", options[OPTION_FORMAT], FORMATS, &request.format) ||
        !parse_option_positive("--min-sessions", options[OPTION_MIN_SESSIONS],
                               &request.history.min_sessions))
        return EX_USAGE;
    if (options[OPTION_MARKS]) {
        request.marks = marks_read(options[OPTION_MARKS], &problem);
        if (!request.marks) {
            diag_error("%s", problem.text);
            return problem.status;
        }
    }
    int status = read_and_print(workspace, invocation, &request);
    json_decref(request.marks);
    return status;
}

static int run(const struct invocation *invocation)
{
    return workspace_run(invocation, WORKSPACE_SCHEMA, answer);
}

const struct command digest_command = {
    .name = "digest",
    .summary = "Print the last sealed week in a few lines",
    .description =
        "Sets the last period of history --sealed beside the one before it, in at most 30 lines: "
        "visitors, visits, the failure rate, the most used views and features, funnels, marks "
        "and refused batches. It is safe to hand out.\n"
        "With no sealed period it says why, and exits with status 0. If anything cannot be read, "
        "the exit status is not 0 and nothing is written.",
    .options =
        {
            [OPTION_FORMAT] = {"format", FORMATS, "The default is text."},
            [OPTION_MARKS] = {"marks", "FILE", "Name the period's marks. FILE is as for report."},
            [OPTION_MIN_SESSIONS] = {"min-sessions", "N", "As for history. The default is 5."},
            [OPTION_OUTPUT] = OUTPUT_OPTION,
            [OPTION_ADD] = READING_ADD_OPTION,
        },
    .repeating = {"add"},
    .examples = "usagelog digest\n"
                "usagelog digest --format markdown --marks CHANGELOG.md --output week.md",
    .run = run,
};
