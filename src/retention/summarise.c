#include "retention/summarise.h"

#include <errno.h>
#include <stdlib.h>

#include "base/counters.h"
#include "base/file.h"
#include "events/entry.h"
#include "events/reader.h"

enum {
    MAX_GROUPS = 16384, /* months of every shipped combination; past it, a day may get two lines */
    OUTPUT_BYTES = 16 * LINE_MAX_BYTES,
};

struct summariser {
    const struct schema *schema;
    int draft;
    struct counters groups;                                    /* by "DAY COMBINATION" */
    char latest_times[MAX_GROUPS][SCHEMA_MAX_VALUE_BYTES + 1]; /* by the group's index */
    off_t kept_start, kept_end; /* malformed lines in a row, which are yet to be copied */
    struct reader reader;
};

/* Fields come in the schema's order, but under the lines' own names and with no default added. */
static void write_summary(struct buffer *lines, const struct schema *schema, const char *time,
                          const struct counter *group)
{
    struct text fields = group->key;
    struct text ordered[SCHEMA_MAX_FIELDS] = {{0}};
    struct event event;

    text_take(&fields, ' ');
    struct text name = text_take(&fields, ' ');
    event.type = schema_find_event(schema, schema_current_name(schema->renamed, name));
    while (fields.length > 0) {
        struct text pair = text_take(&fields, ' ');
        struct text value = pair;
        ordered[event_find_field(&event, text_take(&value, '=')) - event.type->fields] = pair;
    }
    line_write_summary(lines, text_from(time), name, ordered, group->amount.count);
}

static int write_groups(struct summariser *summariser)
{
    char storage[OUTPUT_BYTES];
    struct buffer lines = BUFFER_OVER(storage);
    const struct counters *groups = &summariser->groups;
    int error = 0;

    for (size_t i = 0; !error && i < groups->length; i++) {
        write_summary(&lines, summariser->schema, summariser->latest_times[i], &groups->entries[i]);
        if (lines.capacity - lines.length <= LINE_MAX_BYTES || i + 1 == groups->length) {
            error = file_write_all(summariser->draft, buffer_text(&lines));
            lines.length = 0;
        }
    }
    counters_free(&summariser->groups);
    return error;
}

static int copy_kept(const struct summariser *summariser)
{
    return file_copy_range(summariser->reader.fd, summariser->kept_start, summariser->kept_end,
                           summariser->draft);
}

/* From the file, since the reader does not hold all of a very long line. */
static int keep_line(struct summariser *summariser)
{
    int error = 0;

    if (summariser->kept_end != summariser->reader.line_start) {
        error = copy_kept(summariser);
        summariser->kept_start = summariser->reader.line_start;
    }
    summariser->kept_end = summariser->reader.line_end;
    return error;
}

static int add_to_group(struct summariser *summariser, struct text key, const struct entry *entry)
{
    char time[sizeof summariser->latest_times[0]];
    struct counter *group =
        counters_add(&summariser->groups, key, (struct amount){.count = entry->count, .lines = 1});

    if (!group || !text_copy(entry->time, time, sizeof time))
        return ENOMEM;
    char *latest = summariser->latest_times[group - summariser->groups.entries];
    if (group->amount.lines == 1 || strcmp(time, latest) > 0)
        memcpy(latest, time, entry->time.length + 1);
    return summariser->groups.length == MAX_GROUPS ? write_groups(summariser) : 0;
}

static int add_line(struct summariser *summariser, struct text line)
{
    char storage[DATE_BYTES + 1 + ENTRY_COMBINATION_MAX_BYTES];
    struct buffer key = BUFFER_OVER(storage);
    struct entry entry;
    struct event event;
    enum entry_form form = entry_parse(&entry, line);

    if (form != ENTRY_WELL_FORMED)
        return form == ENTRY_BLANK ? 0 : keep_line(summariser);
    buffer_add(&key, entry_day(entry.time));
    buffer_add_byte(&key, ' ');
    entry_write_combination(&entry, &key);
    if (!counters_find(&summariser->groups, buffer_text(&key)) &&
        !entry_to_event(&entry, summariser->schema, &event))
        return keep_line(summariser);
    return add_to_group(summariser, buffer_text(&key), &entry);
}

static int add_lines(struct summariser *summariser)
{
    int error = 0;

    for (struct text line; !error && reader_next(&summariser->reader, &line);)
        error = add_line(summariser, line);
    if (!error)
        error = summariser->reader.error;
    if (!error)
        error = copy_kept(summariser);
    return error ? error : write_groups(summariser);
}

int summarise(const struct schema *schema, int log, off_t size, int draft, off_t *covered)
{
    struct summariser *summariser = calloc(1, sizeof *summariser);

    if (!summariser)
        return ENOMEM;
    summariser->schema = schema;
    summariser->draft = draft;
    reader_start(&summariser->reader, log, size);
    int error = add_lines(summariser);
    *covered = summariser->reader.line_end;
    counters_free(&summariser->groups);
    free(summariser);
    return error;
}
