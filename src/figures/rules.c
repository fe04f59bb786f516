#include "figures/rules.h"

#include <jansson.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/counters.h"
#include "base/string_stream.h"
#include "events/pattern.h"

static bool parse_line(struct rules *rules, struct text line)
{
    if (!text_skip(&line, TEXT(RULES_PREFIX)))
        return false;
    struct text name = text_take(&line, ' ');
    if (text_equals(name, TEXT("opened")))
        rules->opened = line;
    else if (text_equals(name, TEXT("engaged")))
        rules->engaged = line;
    else if (text_equals(name, TEXT("funnel")) && rules->funnel_count < RULES_MAX_FUNNELS)
        rules->funnels[rules->funnel_count++] = line;
    else
        return text_equals(name, TEXT("renames"));
    return true;
}

bool rules_parse(struct rules *rules, char *text)
{
    struct text rest = text_from(text);
    bool parsed = rest.length > 0;

    *rules = (struct rules){.text = text,
                            .by_log = text_equals(rest, TEXT(RULES_BY_LOG)),
                            .opened = TEXT(""),
                            .engaged = TEXT("")};
    while (parsed && !rules->by_log && rest.length > 0)
        parsed = parse_line(rules, text_take(&rest, '\n'));
    if (!parsed)
        rules_free(rules);
    return parsed;
}

static int add_to_checksum(const char *bytes, size_t length, void *checksum)
{
    *(uLong *)checksum = crc32_z(*(uLong *)checksum, (const Bytef *)bytes, length);
    return 0;
}

static bool add_renames(uLong *checksum, struct text owner, const json_t *renamed)
{
    return json_object_size(renamed) == 0 ||
           (add_to_checksum(owner.data, owner.length, checksum) == 0 &&
            json_dump_callback(renamed, add_to_checksum, checksum, JSON_SORT_KEYS) == 0);
}

static bool write_renames(FILE *stream, const struct schema *schema)
{
    uLong checksum = 0;
    bool added = add_renames(&checksum, TEXT("."), schema->renamed);

    for (size_t i = 0; added && i < schema->event_count; i++) {
        const struct schema_event *event = &schema->events[i];
        added = add_renames(&checksum, event->name, event->renamed);
        for (size_t j = 0; added && j < event->field_count; j++) {
            if (event->fields[j].renamed)
                add_to_checksum(event->name.data, event->name.length, &checksum);
            added = add_renames(&checksum, event->fields[j].name, event->fields[j].renamed);
        }
    }
    fprintf(stream, RULES_PREFIX "renames %08lx\n", checksum);
    return added;
}

static void write_role(FILE *stream, const char *name, const struct schema *schema,
                       const struct schema_role *role)
{
    fprintf(stream, RULES_PREFIX "%s%s", name, role->event ? " " : "");
    pattern_write_role(stream, schema, role);
    fputc('\n', stream);
}

/* Each funnel is also followed without its earlier names, in case a rename is a mistake. */
static bool add_declared(struct counters *patterns, const struct schema *schema,
                         const struct funnel *funnel)
{
    const struct amount declared = {.count = 1};
    char *pattern = pattern_of_funnel(schema, funnel);
    bool added = pattern && counters_add(patterns, text_from(pattern), declared) &&
                 counters_add(patterns, text_from(funnel->definition), declared);

    free(pattern);
    return added;
}

/* Earlier funnels keep their places. If there are too many, the oldest undeclared ones go. */
static bool write_funnels(FILE *stream, const struct schema *schema, const struct rules *earlier)
{
    struct counters patterns = {0};
    bool added = true;

    for (size_t i = 0; added && earlier && i < earlier->funnel_count; i++)
        added = counters_add(&patterns, earlier->funnels[i], (struct amount){0});
    for (size_t i = 0; added && i < schema->funnel_count; i++)
        added = add_declared(&patterns, schema, &schema->funnels[i]);
    for (size_t i = 0, left = patterns.length; i < patterns.length; i++) {
        if (left > RULES_MAX_FUNNELS && patterns.entries[i].amount.count == 0)
            left--;
        else
            fprintf(stream, RULES_PREFIX "funnel %s\n", patterns.entries[i].key.data);
    }
    counters_free(&patterns);
    return added;
}

static bool write_rules(FILE *stream, const struct schema *schema, const struct rules *earlier)
{
    write_role(stream, "opened", schema, &schema->roles.view_opened);
    write_role(stream, "engaged", schema, &schema->roles.view_engaged);
    return write_renames(stream, schema) && write_funnels(stream, schema, earlier);
}

bool rules_make(struct rules *rules, const struct schema *schema, const struct rules *earlier)
{
    struct string_stream text;
    bool written = string_stream_open(&text) && write_rules(text.stream, schema, earlier);
    bool made = rules_parse(rules, string_stream_close(&text)) && written;

    if (!made)
        rules_free(rules);
    return made;
}

size_t rules_find_funnel(const struct rules *rules, struct text pattern)
{
    size_t index = 0;

    while (index < rules->funnel_count && !text_equals(rules->funnels[index], pattern))
        index++;
    return index;
}

void rules_free(struct rules *rules)
{
    free(rules->text);
    *rules = (struct rules){0};
}
