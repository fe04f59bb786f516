#include "tally/visits.h"

#include "base/array.h"
#include "base/string_stream.h"
#include "events/entry.h"
#include "tally/rename.h"

static bool learn_event(struct visits *visits, struct text combination, uint32_t *index)
{
    struct counters *names = &visits->event_names;
    struct visits_event *events =
        array_make_room(visits->events, names->length, &visits->event_capacity, sizeof *events);

    if (!events)
        return false;
    visits->events = events;
    events[names->length] = (struct visits_event){0};
    const struct counter *name =
        counters_add(names, text_take(&combination, ' '), (struct amount){0});
    if (name)
        *index = (uint32_t)(name - names->entries);
    return name != NULL;
}

bool visits_learn(struct visits *visits, struct text combination)
{
    char storage[ENTRY_COMBINATION_MAX_BYTES];
    struct buffer renamed = BUFFER_OVER(storage);
    uint32_t *of_visit = array_make_room(visits->of_visit, visits->length,
                                         &visits->of_visit_capacity, sizeof *of_visit);

    if (!of_visit)
        return false;
    visits->of_visit = of_visit;
    struct visits_combination *all =
        array_make_room(visits->combinations, visits->length, &visits->capacity, sizeof *all);
    if (!all)
        return false;
    visits->combinations = all;
    rename_combination(visits->schema, combination, &renamed);
    all[visits->length] = (struct visits_combination){
        .is_renamed = !text_equals(buffer_text(&renamed), combination),
        .spelling = spelling_of(combination, buffer_text(&renamed)),
        .text = combination,
    };
    return learn_event(visits, combination, &all[visits->length++].event);
}

void visits_begin(struct visits *visits)
{
    visits->number++;
    visits->of_visit_count = 0;
    visits->may_have_pairs = false;
    visits->of_day[VISITS_ALL]++;
}

void visits_add_first(struct visits *visits, uint32_t combination)
{
    struct visits_combination *added = &visits->combinations[combination];
    struct visits_event *event = &visits->events[added->event];

    added->last_visit = visits->number;
    added->visits++;
    visits->of_visit[visits->of_visit_count++] = combination;
    if (event->last_visit != visits->number)
        *event = (struct visits_event){visits->number, event->visits + 1, added->spelling.shape};
    visits->may_have_pairs |= added->is_renamed || added->spelling.shape != event->shape;
}

/* Counts under `key` in a table, and on a day in the timeline of that table. */
static int count_key(struct figures *figures, enum figures_timeline timeline, int day,
                     struct text key, uint64_t count)
{
    struct counters *table = &figures->tables[figures_columns_of(timeline)];

    if (key.length > FIGURES_MAX_KEY_BYTES)
        return COUNTERS_FULL;
    const struct counter *entry = counters_add(table, key, (struct amount){.count = count});
    if (!entry)
        return table->length == COUNTERS_MAX ? COUNTERS_FULL : ENOMEM;
    return timeline_add_one(&figures->timelines[timeline], day, (uint32_t)(entry - table->entries),
                            count)
               ? 0
               : ENOMEM;
}

/* Overlaps */

/* Sorts combinations by their event, and within it by what they are renamed to. */
static int compare_spellings(const void *first, const void *second, void *combinations)
{
    const struct visits_combination *all = combinations;
    const struct visits_combination *a = &all[*(const uint32_t *)first];
    const struct visits_combination *b = &all[*(const uint32_t *)second];

    if (a->spelling.event != b->spelling.event)
        return a->spelling.event < b->spelling.event ? -1 : 1;
    if (a->spelling.renamed != b->spelling.renamed)
        return a->spelling.renamed < b->spelling.renamed ? -1 : 1;
    return text_compare(a->text, b->text);
}

static const struct visits_combination *of_visit(const struct visits *visits, size_t place)
{
    return &visits->combinations[visits->of_visit[place]];
}

static bool is_paired_with_next(const struct visits *visits, size_t place)
{
    return place + 1 < visits->of_visit_count &&
           spelling_is_paired(&of_visit(visits, place)->spelling,
                              &of_visit(visits, place + 1)->spelling);
}

/* For the sorted places from `start` up to `end`, which are all of one event. */
static void list_paired(FILE *stream, const struct visits *visits, size_t start, size_t end)
{
    bool has_two_shapes = false;

    for (size_t i = start; i < end; i++)
        has_two_shapes |=
            of_visit(visits, i)->spelling.shape != of_visit(visits, start)->spelling.shape;
    for (size_t i = start; i < end; i++)
        if (has_two_shapes || is_paired_with_next(visits, i) ||
            (i > start && is_paired_with_next(visits, i - 1)))
            fprintf(stream, "%c%.*s", FIGURES_SEPARATOR, TEXT_ARGS(of_visit(visits, i)->text));
}

static int count_overlap(const struct visits *visits, size_t start, size_t end, int day,
                         struct figures *figures)
{
    struct string_stream list;

    if (string_stream_open(&list))
        list_paired(list.stream, visits, start, end);
    char *key = string_stream_close(&list);
    int error = key ? count_key(figures, TIMELINE_OVERLAPS, day, text_from(key + 1), 1) : ENOMEM;
    free(key);
    return error;
}

int visits_end(struct visits *visits, int day, struct figures *figures)
{
    size_t count = visits->of_visit_count;
    bool has_pair = false;
    int error = 0;

    if (!visits->may_have_pairs || day == DATE_NONE)
        return 0;
    qsort_r(visits->of_visit, count, sizeof *visits->of_visit, compare_spellings,
            visits->combinations);
    for (size_t start = 0, end = 1; !error && end <= count; end++) {
        has_pair |= is_paired_with_next(visits, end - 1);
        if (end < count &&
            of_visit(visits, end)->spelling.event == of_visit(visits, start)->spelling.event)
            continue;
        error = has_pair ? count_overlap(visits, start, end, day, figures) : 0;
        has_pair = false;
        start = end;
    }
    return error;
}

/* Days */

static bool note_alias(const struct visits *visits, struct text name, struct figures *figures)
{
    char storage[2 * ENTRY_COMBINATION_MAX_BYTES + 1];
    struct buffer key = BUFFER_OVER(storage);

    buffer_add(&key, name);
    buffer_add_byte(&key, FIGURES_SEPARATOR);
    rename_combination(visits->schema, name, &key);
    return text_equals(text_after(buffer_text(&key), name.length + 1), name) ||
           counters_add(&figures->tables[TABLE_ALIASES], buffer_text(&key),
                        (struct amount){.count = 1});
}

static int count_event_of(struct visits *visits, const struct visits_combination *combination,
                          int day, struct figures *figures)
{
    struct text name = visits->event_names.entries[combination->event].key;
    uint64_t count = visits->events[combination->event].visits;

    visits->events[combination->event].visits = 0;
    if (day == DATE_NONE)
        return 0;
    if (combination->is_renamed &&
        !(note_alias(visits, combination->text, figures) && note_alias(visits, name, figures)))
        return ENOMEM;
    return count > 0 ? count_key(figures, TIMELINE_EVENT_VISITS, day, name, count) : 0;
}

int visits_end_day(struct visits *visits, int day, struct cell *cells, size_t count,
                   struct figures *figures)
{
    struct cell plain[VISITS_COLUMN_COUNT];
    int error = 0;

    for (size_t i = 0; !error && i < count; i++) {
        struct visits_combination *combination = &visits->combinations[cells[i].column];
        cells[i].count = combination->visits;
        combination->visits = 0;
        error = count_event_of(visits, combination, day, figures);
    }
    for (uint32_t i = 0; i < VISITS_COLUMN_COUNT; i++) {
        plain[i] = (struct cell){i, visits->of_day[i]};
        visits->of_day[i] = 0;
    }
    if (error || day == DATE_NONE)
        return error;
    return timeline_add(&figures->timelines[TIMELINE_COMBINATION_VISITS], day, cells, count) &&
                   timeline_add(&figures->timelines[TIMELINE_VISITS], day, plain, COUNT_OF(plain))
               ? 0
               : ENOMEM;
}

void visits_free(struct visits *visits)
{
    free(visits->combinations);
    free(visits->events);
    free(visits->of_visit);
    counters_free(&visits->event_names);
    *visits = (struct visits){0};
}
