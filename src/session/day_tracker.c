#include "session/day_tracker.h"

#include <sodium.h>

#include "base/clock.h"
#include "events/entry.h"
#include "events/reader.h"
#include "store/note.h"

enum { MEMORY_MS = 60 * 1000 };

/*
 * A quick test of whether the lines could hold the event that means engagement. If the schema has
 * renamed anything, old lines may have another name for that event, so any line could.
 */
static bool may_engage(struct text lines, const struct schema *schema)
{
    const struct schema_event *event = schema->roles.view_engaged.event;

    return event && (schema->renamed ||
                     memmem(lines.data, lines.length, event->name.data, event->name.length));
}

/* Returns whether the line has changed the days. Few lines could, and only those are parsed. */
static bool add_line(struct visitor_days *days, struct text line, int day,
                     const struct schema *schema)
{
    const struct schema_event *engaged = schema->roles.view_engaged.event;
    struct entry entry;
    struct event event;

    if (day >= days->first && day <= days->last_active &&
        (day <= days->last_engaged || !may_engage(line, schema)))
        return false;
    return entry_parse(&entry, line) == ENTRY_WELL_FORMED &&
           entry_to_event(&entry, schema, &event) &&
           visitor_days_add(days, day, event.type == engaged);
}

static bool add_lines(struct visitor_days *days, const struct written_batch *batch)
{
    bool moved = false;

    for (struct text lines = batch->lines; lines.length > 0;)
        moved |= add_line(days, text_take(&lines, '\n'), batch->day, batch->schema);
    return moved;
}

/* All the lines of a batch have one day, so this quick test rules out most batches. */
static bool could_move(const struct visitor_days *days, const struct written_batch *batch)
{
    return batch->day > days->last_active ||
           (batch->day > days->last_engaged && may_engage(batch->lines, batch->schema));
}

/* Returns unknown days if the log cannot be read, so that the next batch tries again. */
static struct visitor_days read_days(const struct log *log, const struct schema *schema)
{
    struct visitor_days days;
    struct reader reader;

    if (note_read(log, &days) != 0)
        return (struct visitor_days){0};
    reader_start(&reader, log->fd, log->status.st_size);
    for (struct text line; reader_next(&reader, &line);)
        if (line.length > DATE_BYTES)
            add_line(&days, line, date_at_start(entry_find_time(line)), schema);
    return reader.error ? (struct visitor_days){0} : days;
}

/* The slot comes back empty unless it was filled for this very file, within this minute. */
static struct day_tracker_slot *find_slot(struct day_tracker *day_tracker,
                                          const struct keyring *keyring, const struct log *log)
{
    uint32_t hash[crypto_shorthash_BYTES / sizeof(uint32_t)];

    crypto_shorthash((unsigned char *)hash, (const unsigned char *)log->place.directory,
                     LOG_ID_LENGTH, keyring->hashing);
    struct day_tracker_slot *slot = &day_tracker->slots[hash[0] % DAY_TRACKER_SLOTS];
    uint32_t fingerprint =
        hash[1] + (uint32_t)log->status.st_ino + (uint32_t)(clock_now_ms() / MEMORY_MS << 20);
    if (slot->fingerprint != fingerprint)
        *slot = (struct day_tracker_slot){.fingerprint = fingerprint};
    return slot;
}

bool day_tracker_add_batch(struct day_tracker *day_tracker, const struct keyring *keyring,
                           const struct written_batch *batch, struct visitor_days *days)
{
    if (batch->today != DATE_NONE && date_is_future(days->last_active, batch->today)) {
        *days = visitor_days_as_of(*days, batch->today);
        add_lines(days, batch);
        return true;
    }
    if (visitor_days_known(days))
        return could_move(days, batch) && add_lines(days, batch);

    struct visitor_days *remembered = &find_slot(day_tracker, keyring, batch->log)->days;
    bool is_first_batch = (size_t)batch->log->status.st_size == batch->lines.length;
    if (is_first_batch || !visitor_days_known(remembered))
        *remembered = read_days(batch->log, batch->schema);
    else if (could_move(remembered, batch))
        add_lines(remembered, batch);
    *days = *remembered;
    return visitor_days_known(days);
}
