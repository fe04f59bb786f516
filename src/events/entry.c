#include "events/entry.h"

/* The values of the keys that every line has, and of `count`, before they are checked. */
struct head {
    struct text time, run_id, event, version, count;
};

static bool add_field(struct entry *entry, struct text name, struct text value)
{
    size_t at = entry->field_count;

    if (at == SCHEMA_MAX_FIELDS || !schema_is_name(name) || schema_is_reserved(name) ||
        !schema_is_value(value))
        return false;
    for (; at > 0 && text_compare(entry->fields[at - 1].name, name) > 0; at--)
        entry->fields[at] = entry->fields[at - 1];
    entry->fields[at] = (struct entry_field){name, value};
    entry->field_count++;
    return at == 0 || !text_equals(entry->fields[at - 1].name, name);
}

static struct text *find_in_head(struct head *head, struct text key)
{
    if (text_equals(key, TEXT("ts")))
        return &head->time;
    if (text_equals(key, TEXT("event")))
        return &head->event;
    if (text_equals(key, TEXT("schema_version")))
        return &head->version;
    if (text_equals(key, TEXT("run_id")))
        return &head->run_id;
    return text_equals(key, TEXT("count")) ? &head->count : NULL;
}

static bool add_pair(struct entry *entry, struct head *head, struct text pair)
{
    struct text key = text_take(&pair, '=');
    struct text *own = find_in_head(head, key);

    if (!own)
        return add_field(entry, key, pair);
    if (own->length > 0 || !schema_is_value(pair))
        return false;
    *own = pair;
    return true;
}

/* `rest` starts with a word, and afterwards starts with the next or is empty. */
static struct text take_word(struct text *rest)
{
    struct text word = {rest->data, 0};

    while (word.length < rest->length && word.data[word.length] != ' ' &&
           word.data[word.length] != '\t')
        word.length++;
    *rest = text_trim(text_after(*rest, word.length));
    return word;
}

static bool parse_count(struct text text, uint64_t *count)
{
    if (!text_to_number(text, count))
        *count = text_is_made_of(text, TEXT_DIGITS) ? UINT64_MAX : 0;
    return *count > 0;
}

static bool parse_pairs(struct entry *entry, struct text rest)
{
    struct head head = {TEXT(""), TEXT(""), TEXT(""), TEXT(""), TEXT("")};

    entry->field_count = 0;
    while (rest.length > 0)
        if (!add_pair(entry, &head, take_word(&rest)))
            return false;
    entry->time = head.time;
    entry->run_id = head.run_id;
    entry->event = head.event;
    entry->is_summary = head.count.length > 0;
    entry->count = 1;
    return head.time.length > 0 && schema_is_name(head.event) &&
           text_equals(head.version, TEXT("1")) &&
           (!entry->is_summary || parse_count(head.count, &entry->count));
}

enum entry_form entry_parse(struct entry *entry, struct text line)
{
    line = text_without_bom(line);
    if (line.length > 0 && line.data[line.length - 1] == '\r')
        line.length--;
    if (line.length > LINE_MAX_BYTES)
        return ENTRY_MALFORMED;
    line = text_trim(line);
    if (line.length == 0)
        return ENTRY_BLANK;
    return parse_pairs(entry, line) ? ENTRY_WELL_FORMED : ENTRY_MALFORMED;
}

struct text entry_find_time(struct text line)
{
    for (struct text rest = text_trim(text_without_bom(line)); rest.length > 0;) {
        struct text word = take_word(&rest);
        if (text_skip(&word, TEXT("ts=")))
            return word;
    }
    return TEXT("");
}

/* If one of the entry's fields is at fault, `culprit` is set to its name. */
static enum event_fault read_event(const struct entry *entry, const struct schema *schema,
                                   struct event *event, struct text *culprit)
{
    enum event_fault fault = event_begin(event, schema, entry->event, SOURCE_LOG);

    for (size_t i = 0; fault == EVENT_OK && i < entry->field_count; i++) {
        *culprit = entry->fields[i].name;
        fault = event_set(event, entry->fields[i].name, entry->fields[i].value);
    }
    return fault ? fault : event_finish(event);
}

bool entry_to_event(const struct entry *entry, const struct schema *schema, struct event *event)
{
    return read_event(entry, schema, event, &(struct text){0}) == EVENT_OK;
}

void entry_write_combination(const struct entry *entry, struct buffer *combination)
{
    buffer_add(combination, entry->event);
    for (size_t i = 0; i < entry->field_count; i++) {
        buffer_add_byte(combination, ' ');
        buffer_add(combination, entry->fields[i].name);
        buffer_add_byte(combination, '=');
        buffer_add(combination, entry->fields[i].value);
    }
}

struct text entry_day(struct text time)
{
    static const char form[] = "0000-00-00";

    if (time.length < DATE_BYTES)
        return TEXT("");
    for (size_t i = 0; i < DATE_BYTES; i++)
        if (form[i] == '-' ? time.data[i] != '-' : time.data[i] < '0' || time.data[i] > '9')
            return TEXT("");
    return (struct text){time.data, DATE_BYTES};
}

/* Sets only the entry's event and fields. */
static bool parse_combination(struct entry *entry, struct text rest)
{
    entry->event = text_take(&rest, ' ');
    entry->field_count = 0;
    while (rest.length > 0) {
        struct text value = text_take(&rest, ' ');
        struct text name = text_take(&value, '=');
        if (!add_field(entry, name, value))
            return false;
    }
    return schema_is_name(entry->event);
}

bool entry_is_combination(struct text text)
{
    char storage[ENTRY_COMBINATION_MAX_BYTES];
    struct buffer written = BUFFER_OVER(storage);
    struct entry entry;

    if (!parse_combination(&entry, text))
        return false;
    entry_write_combination(&entry, &written);
    return text_equals(buffer_text(&written), text);
}

bool entry_combination_to_event(struct text combination, const struct schema *schema,
                                struct event *event)
{
    struct entry entry;

    return parse_combination(&entry, combination) && entry_to_event(&entry, schema, event);
}

void entry_explain(struct text combination, const struct schema *schema, struct buffer *cause)
{
    struct entry entry;
    struct event event;
    struct text field = TEXT("");

    if (!parse_combination(&entry, combination))
        return;
    enum event_fault fault = read_event(&entry, schema, &event, &field);
    if (fault == EVENT_UNKNOWN)
        buffer_printf(cause, "it has no event %.*s", TEXT_ARGS(entry.event));
    else if (fault == EVENT_MISSING_FIELD)
        buffer_printf(cause, "%s.%s has no default", event.type->name.data,
                      event_missing_field(&event)->name.data);
    else if (fault != EVENT_OK)
        buffer_printf(cause, "%.*s.%.*s %s", TEXT_ARGS(entry.event), TEXT_ARGS(field),
                      fault == EVENT_UNKNOWN_VALUE    ? "lacks their value"
                      : fault == EVENT_REPEATED_FIELD ? "is merged with another of their fields"
                                                      : "is not among its fields");
}
