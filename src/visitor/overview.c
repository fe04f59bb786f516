#include "visitor/overview.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/counters.h"
#include "events/entry.h"
#include "events/reader.h"

static void keep_line(struct overview *overview, struct text line)
{
    struct overview_line *kept = &overview->latest[overview->lines++ % OVERVIEW_LATEST_LINES];

    kept->length = MIN(line.length, sizeof kept->text);
    kept->is_cut = kept->length < line.length;
    memcpy(kept->text, line.data, kept->length);
}

/* False if there is no room for it. */
static bool count_entry(struct overview *overview, const struct entry *entry)
{
    char storage[ENTRY_COMBINATION_MAX_BYTES];
    struct buffer combination = BUFFER_OVER(storage);
    struct counters *totals = overview->totals;
    int day = date_at_start(entry->time);

    if (day != DATE_NONE && (overview->first_day == DATE_NONE || day < overview->first_day))
        overview->first_day = day;
    entry_write_combination(entry, &combination);
    struct text key = buffer_text(&combination);
    return (totals->length < OVERVIEW_MAX_COMBINATIONS || counters_find(totals, key)) &&
           counters_add(totals, key, (struct amount){.count = entry->count, .lines = 1});
}

int overview_read(struct overview *overview, int fd, off_t size)
{
    struct reader reader;

    overview->totals = calloc(1, sizeof *overview->totals);
    if (!overview->totals)
        return ENOMEM;
    reader_start(&reader, fd, size);
    for (struct text line; reader_next(&reader, &line);) {
        struct entry entry;
        enum entry_form form = entry_parse(&entry, line);
        if (form == ENTRY_BLANK)
            continue;
        keep_line(overview, line);
        count_up(&overview->entries, form == ENTRY_MALFORMED ? 1 : entry.count);
        if (form == ENTRY_MALFORMED || !count_entry(overview, &entry))
            overview->other_lines++;
    }
    return reader.error;
}

const struct overview_line *overview_latest(const struct overview *overview, size_t age)
{
    if (age >= MIN(overview->lines, OVERVIEW_LATEST_LINES))
        return NULL;
    return &overview->latest[(overview->lines - 1 - age) % OVERVIEW_LATEST_LINES];
}

void overview_free(struct overview *overview)
{
    if (overview->totals)
        counters_free(overview->totals);
    free(overview->totals);
}
