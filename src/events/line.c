#include "events/line.h"

#include "base/random.h"

_Static_assert(SCHEMA_VERSION == 1, "write_head spells the version out");

void line_stamp_init(struct line_stamp *stamp)
{
    *stamp = (struct line_stamp){.second = -1};
    random_hex(stamp->run_id, sizeof stamp->run_id);
}

void line_stamp_set_time(struct line_stamp *stamp, time_t now)
{
    struct tm utc;

    if (now == stamp->second || !gmtime_r(&now, &utc))
        return;
    stamp->second = now;
    strftime(stamp->time, sizeof stamp->time, "%Y-%m-%dT%H:%M:%SZ", &utc);
}

static void write_head(struct buffer *lines, struct text time, struct text event)
{
    buffer_add(lines, TEXT("ts="));
    buffer_add(lines, time);
    buffer_add(lines, TEXT(" event="));
    buffer_add(lines, event);
    buffer_add(lines, TEXT(" schema_version=1"));
}

static void write_fields(struct buffer *lines, const struct event *event)
{
    for (size_t i = 0; i < event->type->field_count; i++) {
        buffer_add_byte(lines, ' ');
        buffer_add(lines, event->type->fields[i].name);
        buffer_add_byte(lines, '=');
        buffer_add(lines, event->values[i]);
    }
}

void line_write(struct buffer *lines, const struct line_stamp *stamp, const struct event *event)
{
    write_head(lines, (struct text){stamp->time, sizeof stamp->time - 1}, event->type->name);
    buffer_add(lines, TEXT(" run_id="));
    buffer_add(lines, (struct text){stamp->run_id, sizeof stamp->run_id - 1});
    write_fields(lines, event);
    buffer_add_byte(lines, '\n');
}

void line_write_summary(struct buffer *lines, struct text time, struct text event,
                        const struct text pairs[SCHEMA_MAX_FIELDS], uint64_t count)
{
    write_head(lines, time, event);
    for (size_t i = 0; i < SCHEMA_MAX_FIELDS; i++) {
        if (pairs[i].length > 0)
            buffer_add_byte(lines, ' ');
        buffer_add(lines, pairs[i]);
    }
    buffer_add(lines, TEXT(" count="));
    buffer_add_number(lines, count);
    buffer_add_byte(lines, '\n');
}
