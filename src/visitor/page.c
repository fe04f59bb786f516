#include "visitor/page.h"

#include <assert.h>

#include "events/buckets.h"
#include "events/entry.h"
#include "events/totals.h"
#include "session/identity.h"
#include "visitor/words.h"

static const char parts[] = {
#include "visitor/page.html.inc"
};

static const char logo[] = {
#include "style/logo.svg.inc"
};

static const char styles[] = {
#include "visitor/styles.css.inc"
};

static void put_value(FILE *out, const struct schema_field *field, struct text value)
{
    words_put_name(out, value);
    if (field->buckets && field->buckets->unit.length > 0 && buckets_is_name(value)) {
        fputc(' ', out);
        words_put_text(out, field->buckets->unit);
    }
}

/* Writes what {NAME} stands for in page.html. */
static void put_variable(FILE *out, const struct visitor_page *page, struct text name)
{
    uint64_t erased;

    if (text_equals(name, TEXT("up")))
        fputs(page->is_below_me ? "../" : "", out);
    else if (text_equals(name, TEXT("logo")))
        fputs(logo, out);
    else if (text_equals(name, TEXT("max age")))
        words_put_duration(out, page->settings->max_age_seconds, true);
    else if (text_equals(name, TEXT("remember")))
        words_put_duration(out, page->settings->remember_seconds, true);
    else if (text_equals(name, TEXT("erased")) && text_to_number(page->just_erased, &erased))
        words_put_amount(out, erased, "entry", "entries");
}

/* Writes what follows the line <!-- NAME --> in page.html, up to the next such line. */
static void put_part(FILE *out, const struct visitor_page *page, const char *name)
{
    char mark[sizeof "<!-- the longest name of any part -->\n"];

    snprintf(mark, sizeof mark, "<!-- %s -->\n", name);
    const char *start = strstr(parts, mark);
    assert(start);
    start += strlen(mark);
    const char *end = strstr(start, "<!-- ");
    for (struct text rest = end ? text_between(start, end) : text_from(start); rest.length > 0;) {
        struct text markup = text_take(&rest, '{');
        fwrite(markup.data, 1, markup.length, out);
        put_variable(out, page, text_take(&rest, '}'));
    }
}

/*
 * Writes the first sentence of the event's description, or else its name. The rest of a description
 * is meant for the site's team.
 */
static void put_title(FILE *out, const struct schema_event *type)
{
    struct text description = type->description;

    if (description.length == 0) {
        words_put_name(out, type->name);
        return;
    }
    const char *end = strstr(description.data, ". ");
    words_put_text(out, end ? text_between(description.data, end + 1) : description);
}

static void put_values(FILE *out, const struct event *event)
{
    for (size_t i = 0; i < event->type->field_count; i++) {
        const struct schema_field *field = &event->type->fields[i];
        fputs(i > 0 ? " · " : "", out);
        /* A range, or a default such as "unknown", says nothing without the field's name. */
        if (field->buckets || text_equals(event->values[i], field->default_value)) {
            words_put_name(out, field->name);
            fputc(' ', out);
        }
        put_value(out, field, event->values[i]);
    }
}

static void put_status(FILE *out, const struct visitor_page *page)
{
    static const char *const by_treatment[] = {
        [VISITOR_RECORDED] = "recording",
        [VISITOR_SITE_DISABLED] = "site disabled",
        [VISITOR_ASKS_PRIVACY] = "asks privacy",
        [VISITOR_IS_BOT] = "is bot",
    };

    put_part(out, page, "status");
    put_part(out, page, page->has_stopped ? "stopped" : by_treatment[page->treatment]);
    put_part(out, page, page->has_stopped ? "resume" : "stop");
}

/* Puts the row of the event that the totals start with, and returns the first total of the next. */
static const struct event_total *put_event_total(FILE *out, const struct event_total *total,
                                                 const struct event_total *end)
{
    const struct schema_event *type = total->event.type;
    uint64_t sum = 0;

    fputs("<tr><td>", out);
    put_title(out, type);
    fputs(" <ul class=\"values\">", out);
    for (; total < end && total->event.type == type; total++) {
        count_up(&sum, total->count);
        if (type->field_count == 0)
            continue;
        fputs("<li>", out);
        put_values(out, &total->event);
        fputs(" <b>", out);
        words_put_number(out, total->count);
        fputs("</b></li>", out);
    }
    fputs("</ul></td><td class=\"number\">", out);
    words_put_number(out, sum);
    fputs("</td></tr>\n", out);
    return total;
}

static void put_totals(FILE *out, const struct visitor_page *page)
{
    struct event_total totals[OVERVIEW_MAX_COMBINATIONS];
    uint64_t other_lines = page->overview->other_lines;
    const struct event_total *end =
        totals + totals_add(totals, 0, page->overview->totals, page->schema, &other_lines);

    put_part(out, page, "totals");
    for (const struct event_total *total = totals; total < end;)
        total = put_event_total(out, total, end);
    if (other_lines > 0) {
        put_part(out, page, "other lines");
        words_put_number(out, other_lines);
        fputs("</td></tr>\n", out);
    }
    fputs("</tbody></table>\n", out);
}

static void put_event(FILE *out, const struct entry *entry, const struct event *event, time_t now)
{
    time_t time = date_parse_time(entry->time);

    put_title(out, event->type);
    fputs(" <ul class=\"values\">", out);
    if (event->type->field_count > 0) {
        fputs("<li>", out);
        put_values(out, event);
        fputs("</li>", out);
    }
    if (entry->count > 1) {
        fputs("<li>", out);
        words_put_number(out, entry->count);
        fputs(" times that day</li>", out);
    }
    fputs("</ul></td><td class=\"when\">", out);
    if (time != 0)
        words_put_age(out, time, now);
}

static void put_latest(FILE *out, const struct visitor_page *page)
{
    const struct overview_line *line;

    put_part(out, page, "latest");
    for (size_t age = 0; (line = overview_latest(page->overview, age)); age++) {
        struct text text = {line->text, line->length};
        struct entry entry;
        struct event event;
        fputs("<tr><td>", out);
        if (!line->is_cut && entry_parse(&entry, text) == ENTRY_WELL_FORMED &&
            entry_to_event(&entry, page->schema, &event)) {
            put_event(out, &entry, &event, page->now);
        } else {
            put_part(out, page, "raw line");
            words_put_text(out, text);
            fprintf(out, "%s</code></td><td>", line->is_cut ? "…" : "");
        }
        fputs("</td></tr>\n", out);
    }
    fputs("</tbody></table>\n", out);
}

static void put_erasure(FILE *out, const struct visitor_page *page)
{
    uint64_t entries;
    bool is_counted = text_to_number(page->just_erased, &entries);

    if (is_counted && entries == 0) {
        put_part(out, page, "erased dates");
        return;
    }
    put_part(out, page, "erased");
    if (is_counted)
        put_part(out, page, "erased count");
    put_part(out, page, "erased end");
}

static void put_no_record(FILE *out, const struct visitor_page *page)
{
    put_part(out, page, "no record");
    put_part(out, page,
             page->settings->max_age_seconds ? "deleted in time" : "deleted at no set time");
    if (page->treatment == VISITOR_RECORDED && !page->has_stopped && page->just_erased.length == 0)
        put_part(out, page, "look again");
}

/* Ends a paragraph, first explaining the word "view" if the schema has views. */
static void put_view_meaning(FILE *out, const struct visitor_page *page)
{
    if (page->schema->roles.view_opened.event)
        put_part(out, page, "views");
    fputs("</p>\n", out);
}

static void put_entries(FILE *out, const struct visitor_page *page)
{
    put_part(out, page, "about the record");
    if (page->overview->first_day != DATE_NONE) {
        fputs("It goes back to ", out);
        words_put_date(out, page->overview->first_day);
        fputs(".\n", out);
    }
    put_view_meaning(out, page);
    put_totals(out, page);
    put_latest(out, page);
    put_part(out, page, "download");
}

static void put_record(FILE *out, const struct visitor_page *page)
{
    bool has_entries = page->overview->lines > 0;

    put_part(out, page, "record");
    (has_entries ? put_entries : put_no_record)(out, page);
    fputs("</section>\n", out);
    if (has_entries || page->has_days) {
        put_part(out, page, has_entries ? "erase" : "erase dates");
        put_part(out, page, "erase end");
    }
}

static void put_field(FILE *out, const struct schema_field *field)
{
    const char *separator = "";

    fputs("<dd><b>", out);
    words_put_name(out, field->name);
    fputs(field->shape == SHAPE_NONE ? ":</b> " : ":</b> a version number", out);
    if (field->buckets)
        fputs("a range, never the exact number: ", out);
    for (size_t i = 0; i < field->value_count; i++) {
        if (field->values[i].retired || field->values[i].local_only)
            continue;
        fputs(separator, out);
        put_value(out, field, field->values[i].name);
        separator = ", ";
    }
    fputs("</dd>\n", out);
}

/* Lists every event, field and value that this site accepts from a browser. */
static void put_vocabulary(FILE *out, const struct visitor_page *page)
{
    put_part(out, page, "vocabulary");
    put_view_meaning(out, page);
    fputs("<dl>\n", out);
    for (size_t i = 0; i < page->schema->event_count; i++) {
        const struct schema_event *type = &page->schema->events[i];
        if (type->origin != ORIGIN_CLIENT || type->local_only)
            continue;
        fputs("<dt>", out);
        put_title(out, type);
        fputs("</dt>\n", out);
        for (size_t field = 0; field < type->field_count; field++)
            put_field(out, &type->fields[field]);
        if (type->field_count == 0)
            put_part(out, page, "no fields");
    }
    put_part(out, page, "never");
    if (identity_keeps_days(page->settings))
        put_part(out, page, "days");
    if (page->settings->remember_seconds > 0)
        put_part(out, page, "remembered");
    put_part(out, page, "other cookies");
}

void visitor_page_write_styles(FILE *out)
{
    fputs(styles, out);
}

static void put_top(FILE *out, const struct visitor_page *page)
{
    put_part(out, page, "head");
    fprintf(out, "<style>\n%s</style>\n", styles);
    put_part(out, page, "masthead");
}

void visitor_page_write(FILE *out, const struct visitor_page *page)
{
    put_top(out, page);
    if (page->just_erased.length > 0)
        put_erasure(out, page);
    put_status(out, page);
    put_record(out, page);
    put_vocabulary(out, page);
    put_part(out, page, "end");
}

void visitor_page_write_failure(FILE *out, enum visitor_action action, enum visitor_failure failure,
                                bool is_below_me)
{
    static const char *const by_action[] = {
        [VISITOR_SEE] = "not shown",      [VISITOR_DOWNLOAD] = "not downloaded",
        [VISITOR_ERASE] = "not erased",   [VISITOR_STOP] = "not stopped",
        [VISITOR_RESUME] = "not resumed",
    };
    static const char *const by_failure[] = {
        [VISITOR_NO_LOG] = "no log",
        [VISITOR_OTHER_ORIGIN] = "other origin",
        [VISITOR_WRONG_METHOD] = "wrong method",
        [VISITOR_TRY_AGAIN] = "try again",
    };
    const struct visitor_page *page = &(struct visitor_page){.is_below_me = is_below_me};

    put_top(out, page);
    fputs("<section class=\"card\">\n", out);
    put_part(out, page, by_action[action]);
    put_part(out, page, by_failure[failure]);
    put_part(out, page, "notice end");
    put_part(out, page, "end");
}
