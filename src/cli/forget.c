#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <sysexits.h>

#include "base/diag.h"
#include "cli/commands.h"
#include "cli/key_values.h"
#include "cli/workspace.h"
#include "retention/reclaim.h"
#include "store/erase.h"

enum { OPTION_FORMAT };

enum { INPUT_MAX_BYTES = 512 };

/* A visitor may well send the whole cookie, and a mail program may change its letter case. */
static bool parse_id(struct log_id *id, struct text input)
{
    char lower[INPUT_MAX_BYTES];

    input = text_trim(text_without_bom(input));
    if (!text_copy(input, lower, sizeof lower) || memchr(lower, '\n', input.length))
        return false;
    for (char *letter = lower; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    input.data = lower;
    text_skip(&input, TEXT("usage_log="));
    return log_id_parse(id, text_skip(&input, TEXT("1.")) ? text_take(&input, '.') : input);
}

static bool read_id(struct log_id *id, const struct invocation *invocation)
{
    char typed[INPUT_MAX_BYTES];

    if (invocation->operand_count != 1) {
        diag_error("forget takes one ID, or - to read it from standard input");
        return false;
    }
    struct text input = text_from(invocation->operands[0]);
    if (text_equals(input, TEXT("-")))
        input = (struct text){typed, fread(typed, 1, sizeof typed, stdin)};
    if (parse_id(id, input))
        return true;
    diag_error("expected one ID: 32 hex digits, or the whole value of the cookie usage_log");
    return false;
}

/* It also deletes other erased logs, such as one that an interrupted `forget` left. */
static int delete_erased_logs(const struct workspace *workspace)
{
    struct analyser_options gathered =
        analyser_options_for(&workspace->settings, &workspace->schema, FIGURES_ALL);
    struct problem problem;

    if (reclaim_erased(&workspace->root, gathered, &problem))
        return EX_OK;
    diag_error("the ID is gone, but erased lines stay until reclaim succeeds: %s", problem.text);
    return problem.status;
}

static int erase_and_report(const struct workspace *workspace, const struct log_id *id,
                            struct key_values *values)
{
    int error = erase_log(&workspace->root, id, ERASE_FOR_OPERATOR);

    if (error == LOG_BUSY) {
        diag_error("another process keeps the log locked, so nothing was erased; try again");
        return EX_TEMPFAIL;
    }
    if (log_is_failure(error)) {
        diag_error("cannot erase the log in %s: %s", workspace->settings.root,
                   log_error_text(error));
        return error == EACCES ? EX_NOPERM : EX_IOERR;
    }
    int status = delete_erased_logs(workspace);
    if (status != EX_OK)
        return status;
    if (error == LOG_MISSING)
        diag_warning("no log has that ID; it may have been erased or reclaimed already");
    key_values_begin(values, &workspace->settings);
    key_values_number(values, "erased_logs", "Logs erased", !error);
    key_values_end(values);
    return EX_OK;
}

static int forget(struct workspace *workspace, const struct invocation *invocation)
{
    struct key_values values;
    struct log_id id;

    if (!key_values_choose_format(&values, invocation->options[OPTION_FORMAT]) ||
        !read_id(&id, invocation))
        return EX_USAGE;
    int status = workspace_open_hosted(workspace, invocation);
    return status == EX_OK ? erase_and_report(workspace, &id, &values) : status;
}

static int run(const struct invocation *invocation)
{
    return workspace_run(invocation, WORKSPACE_SCHEMA, forget);
}

const struct command forget_command = {
    .name = "forget",
    .operands = "ID",
    .summary = "Erase one visitor's log, and keep its counts",
    .description = "Adds the log with that ID to the ledger and deletes it now, with no copy in "
                   "any archive. No total falls. Earlier backups and archives stay. Hosted mode "
                   "only.\n"
                   "An ID is as secret as a cookie, so give `-` to read it from standard input. "
                   "The whole value of the cookie will do too.",
    .options = {[OPTION_FORMAT] = KEY_VALUES_FORMAT_OPTION},
    .examples = "usagelog forget - <id.txt",
    .run = run,
};
