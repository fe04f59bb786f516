#include "session/recall.h"

#include <sodium.h>

#include "base/clock.h"
#include "events/entry.h"
#include "events/reader.h"
#include "store/note.h"

enum { MEMORY_MS = 60 * 1000 };

/* Old lines may have an earlier name for it. */
static bool may_engage(struct text lines, const struct schema *schema)
{
    const struct schema_event *event = schema->roles.view_engaged.event;

    return event && (schema->renamed ||
                     memmem(lines.data, lines.length, event->name.data, event->name.length));
}

/* Parses only a line that could move a day on, as few do. Returns whether it did. */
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

static bool add_lines(struct visitor_days *days, const struct recall_batch *batch)
{
    bool moved = false;

    for (struct text lines = batch->lines; lines.length > 0;)
        moved |= add_line(days, text_take(&lines, '\n'), batch->day, batch->schema);
    return moved;
}

/* The lines of a batch share their day, so most batches need only this look. */
static bool could_move(const struct visitor_days *days, const struct recall_batch *batch)
{
    return batch->day > days->last_active ||
           (batch->day > days->last_engaged && may_engage(batch->lines, batch->schema));
}

/* Knows nothing if the log cannot be read, so that the next batch tries again. */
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

/* The slot is emptied unless it is about this very file, in this minute. */
static struct recall_slot *find_slot(struct recall *recall, const struct keyring *keyring,
                                     const struct log *log)
{
    uint32_t hash[crypto_shorthash_BYTES / sizeof(uint32_t)];

    crypto_shorthash((unsigned char *)hash, (const unsigned char *)log->place.directory,
                     LOG_ID_LENGTH, keyring->hashing);
    struct recall_slot *slot = &recall->slots[hash[0] % RECALL_MEMORY_SLOTS];
    uint32_t mark =
        hash[1] + (uint32_t)log->status.st_ino + (uint32_t)(clock_now_ms() / MEMORY_MS << 20);
    if (slot->mark != mark)
        *slot = (struct recall_slot){.mark = mark};
    return slot;
}

bool recall_add_batch(struct recall *recall, const struct keyring *keyring,
                      const struct recall_batch *batch, struct visitor_days *days)
{
    if (batch->today != DATE_NONE && date_is_future(days->last_active, batch->today)) {
        *days = visitor_days_as_of(*days, batch->today);
        add_lines(days, batch);
        return true;
    }
    if (visitor_days_known(days))
        return could_move(days, batch) && add_lines(days, batch);

    struct visitor_days *remembered = &find_slot(recall, keyring, batch->log)->days;
    bool is_first_batch = (size_t)batch->log->status.st_size == batch->lines.length;
    if (is_first_batch || !visitor_days_known(remembered))
        *remembered = read_days(batch->log, batch->schema);
    else if (could_move(remembered, batch))
        add_lines(remembered, batch);
    *days = *remembered;
    return visitor_days_known(days);
}
