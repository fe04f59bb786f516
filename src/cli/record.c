/* The command record, which appends one event to the local log. */
#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <sysexits.h>

#include "base/clock.h"
#include "base/diag.h"
#include "cli/commands.h"
#include "cli/workspace.h"
#include "events/line.h"
#include "store/local_log.h"

/* The valid choices, listed for an error message, which has room for about this much. */
struct choices {
    char text[512];
};

static void add_choice(struct choices *choices, const char *choice)
{
    size_t length = strlen(choices->text);

    snprintf(choices->text + length, sizeof choices->text - length, "%s%s", length > 0 ? ", " : "",
             choice);
}

static struct choices list_events(const struct schema *schema)
{
    struct choices choices = {0};

    for (size_t i = 0; i < schema->event_count; i++)
        add_choice(&choices, schema->events[i].name.data);
    return choices;
}

static struct choices list_fields(const struct schema_event *type)
{
    struct choices choices = {0};

    for (size_t i = 0; i < type->field_count; i++)
        add_choice(&choices, type->fields[i].name.data);
    return choices;
}

static struct choices list_values(const struct schema_field *field)
{
    struct choices choices = {0};

    for (size_t i = 0; i < field->value_count; i++)
        if (!field->values[i].retired)
            add_choice(&choices, field->values[i].name.data);
    if (field->shape != SHAPE_NONE) {
        add_choice(&choices, field->shape == SHAPE_RELEASE ? "a number such as 0.108.1"
                                                           : "a number such as 3.10");
        add_choice(&choices, SCHEMA_UNKNOWN_VALUE);
    }
    return choices;
}

static bool refuse(struct text word, enum event_fault fault, struct choices choices)
{
    diag_error("%.*s: %s: %s", (int)MIN(word.length, 80), word.data, event_fault_message(fault),
               choices.text[0] ? choices.text : "there is none");
    return false;
}

/* Standard error may go to a log, so a number that was given for the wrong field is not printed. */
static struct text without_number(const char *word)
{
    const char *equals = strchr(word, '=');

    if (!strpbrk(word, TEXT_DIGITS))
        return text_from(word);
    return equals ? text_between(word, equals) : TEXT("a word that is not FIELD=VALUE");
}

static bool set_field(struct event *event, const char *word)
{
    struct text value = text_from(word);
    struct text name = text_take(&value, '=');
    enum event_fault fault = event_set(event, name, value);

    if (fault == EVENT_UNKNOWN_VALUE || fault == EVENT_RETIRED_VALUE)
        return refuse(text_from(word), fault, list_values(event_find_field(event, name)));
    if (fault == EVENT_BAD_NUMBER)
        return refuse(name, fault, list_values(event_find_field(event, name)));
    return fault == EVENT_OK || refuse(without_number(word), fault, list_fields(event->type));
}

static bool build_event(struct event *event, const struct schema *schema,
                        const struct invocation *invocation)
{
    struct text name = text_from(invocation->operands[0]);
    enum event_fault fault = event_begin(event, schema, name, SOURCE_LOCAL_PROCESS);

    if (fault != EVENT_OK)
        return refuse(name, fault, list_events(schema));
    for (size_t i = 1; i < invocation->operand_count; i++)
        if (!set_field(event, invocation->operands[i]))
            return false;
    fault = event_finish(event);
    return fault == EVENT_OK || refuse(name, fault, list_fields(event->type));
}

static int report_failure(const struct local_log *local, int error)
{
    const char *root = local->root_path;

    if (error == LOG_FULL) {
        diag_error("the log in %s is full; run usagelog compact", root);
        return EX_CANTCREAT;
    }
    if (log_is_failure(error)) {
        diag_error("cannot write the log in %s: %s", root, log_error_text(error));
        return error == EACCES ? EX_NOPERM : EX_IOERR;
    }
    diag_error("the log in %s is in use by another process; try again", root);
    return EX_TEMPFAIL;
}

static int append(struct local_log *local, const struct event *event)
{
    char storage[LINE_MAX_BYTES];
    struct buffer line = BUFFER_OVER(storage);
    struct line_stamp stamp;

    line_stamp_init(&stamp);
    line_stamp_set_time(&stamp, time(NULL));
    line_write(&line, &stamp, event);
    int error = local_log_append(local, buffer_text(&line), clock_now_ms() + LOG_LOCK_TIMEOUT_MS);
    local_log_close(local);
    if (error)
        return report_failure(local, error);
    printf("Recorded one event (local mode, root %s).\n", local->root_path);
    return EX_OK;
}

static int record(struct workspace *workspace, const struct invocation *invocation)
{
    const struct settings *settings = &workspace->settings;
    struct local_log local;
    struct event event;
    struct problem problem;

    if (settings->hosted) {
        diag_error("record is for a local install, and SERVER_MODE is true");
        return EX_CONFIG;
    }
    if (!local_log_init(&local, settings, &problem)) {
        diag_error("%s", problem.text);
        return EX_CONFIG;
    }
    if (!build_event(&event, &workspace->schema, invocation))
        return EX_DATAERR;
    if (!settings->opt_out.active && !local_log_is_disabled(&local))
        return append(&local, &event);
    printf("Nothing was recorded: recording is disabled by %s (local mode, root %s).\n",
           settings->opt_out.active ? "USAGE_RECORDING_DISABLED" : "the marker", local.root_path);
    return EX_OK;
}

static int run(const struct invocation *invocation)
{
    if (invocation->operand_count > 0)
        return workspace_run(invocation, WORKSPACE_SCHEMA, record);
    diag_error("expected an event; see usagelog record --help");
    return EX_USAGE;
}

const struct command record_command = {
    .name = "record",
    .operands = "EVENT [FIELD=VALUE]...",
    .summary = "Append one event to the local log",
    .description = "Takes any event of the schema, with its fields in any order. A field with a "
                   "default may be left out, and one with buckets takes a number. What the "
                   "schema does not allow exits 65 and lists the choices.\n"
                   "It is for a local install only. With recording disabled it creates nothing, "
                   "says so and exits 0.",
    .examples = "usagelog record view_opened view=graph\n"
                "usagelog record mcp_tool_called tool=top_ops outcome=ok",
    .run = run,
};
