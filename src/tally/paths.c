#include "tally/paths.h"

#include "base/array.h"
#include "base/string_stream.h"
#include "events/pattern.h"
#include "tally/rename.h"

enum { OUTSIDE = 0 };

bool paths_learn(struct paths *paths, struct text combination)
{
    struct paths_views *views =
        array_make_room(paths->views, paths->length, &paths->capacity, sizeof *views);

    if (!views)
        return false;
    paths->views = views;
    views[paths->length++] = (struct paths_views){
        pattern_value(paths->rules->opened, combination),
        pattern_value(paths->rules->engaged, combination),
    };
    return true;
}

bool paths_go_to(struct paths *paths, uint32_t place)
{
    const uint32_t step[] = {paths->place, place};

    paths->place = place;
    return counters_add(&paths->steps, (struct text){(const char *)step, sizeof step},
                        (struct amount){.count = 1});
}

bool paths_end_visit(struct paths *paths)
{
    return paths->place == OUTSIDE || paths_go_to(paths, OUTSIDE);
}

bool paths_add_summary(struct paths *paths, uint32_t combination)
{
    if (paths->views[combination].opened.length == 0)
        return true;
    paths->has_summary = true;
    return paths_end_visit(paths);
}

static struct text name_of(const struct paths *paths, uint32_t place)
{
    return place == OUTSIDE ? TEXT(FIGURES_OUTSIDE) : paths->views[place - 1].opened;
}

static bool count_steps(const struct paths *paths, struct counters *table)
{
    for (size_t i = 0; i < paths->steps.length; i++) {
        char storage[RENAME_VIEWS_MAX_BYTES];
        struct buffer key = BUFFER_OVER(storage);
        uint32_t step[2];
        memcpy(step, paths->steps.entries[i].key.data, sizeof step);
        buffer_add(&key, name_of(paths, step[0]));
        buffer_add_byte(&key, ' ');
        buffer_add(&key, name_of(paths, step[1]));
        if (!counters_add(table, buffer_text(&key), paths->steps.entries[i].amount))
            return false;
    }
    return true;
}

static bool count_view(struct counters *table, struct text view, uint64_t count)
{
    return view.length == 0 || count == 0 ||
           counters_add(table, view, (struct amount){.count = count});
}

static bool count_views(const struct paths *paths, struct counters *tables)
{
    for (size_t i = 0; i < paths->length; i++) {
        uint64_t count = tables[TABLE_TOTALS].entries[i].amount.count;
        if (!count_view(&tables[TABLE_REACH], paths->views[i].opened, count) ||
            !count_view(&tables[TABLE_ENGAGEMENT], paths->views[i].engaged, count))
            return false;
    }
    return true;
}

/*
 * Counts the log once, under a key that lists entry `first` and all that are chained to it in
 * `next`.
 */
static bool count_log_in_list(struct counters *table, const size_t *next, size_t first)
{
    struct string_stream list;
    bool is_open = string_stream_open(&list);

    for (size_t i = first; is_open && i != SIZE_MAX; i = next[i])
        fprintf(list.stream, "%c%s", FIGURES_SEPARATOR, table->entries[i].key.data);
    char *key = string_stream_close(&list);
    bool counted = key && counters_add(table, text_from(key + 1), (struct amount){.sessions = 1});
    free(key);
    return counted;
}

/*
 * Chains together, through `next`, the entries that have the same name today. `names` gets an entry
 * for each such name, whose `lines` is used for the index at which its chain starts.
 */
static bool chain_by_name(const struct counters *table, const struct schema_role *role,
                          struct counters *names, size_t *next)
{
    for (size_t i = 0; i < table->length; i++) {
        char storage[RENAME_VIEWS_MAX_BYTES];
        struct buffer renamed = BUFFER_OVER(storage);
        rename_views(role, table->entries[i].key, &renamed);
        struct counter *name =
            counters_add(names, buffer_text(&renamed), (struct amount){.count = 1});
        if (!name)
            return false;
        next[i] = name->amount.count > 1 ? name->amount.lines : SIZE_MAX;
        name->amount.lines = i;
    }
    return true;
}

/* The log counts once for each of today's names, however many earlier ones it has used. */
static bool count_log(struct counters *table, const struct schema_role *role)
{
    if (table->length == 0 || !role->field->renamed) {
        for (size_t i = 0; i < table->length; i++)
            table->entries[i].amount.sessions = 1;
        return true;
    }
    struct counters names = {0};
    size_t *next = calloc(table->length, sizeof *next);
    bool counted = next && chain_by_name(table, role, &names, next);
    for (size_t i = 0; counted && i < names.length; i++)
        counted = count_log_in_list(table, next, names.entries[i].amount.lines);
    counters_free(&names);
    free(next);
    return counted;
}

bool paths_end_log(struct paths *paths, struct figures *figures)
{
    const struct schema_roles *roles = &paths->schema->roles;
    struct counters *tables = figures->tables;
    bool counted = count_steps(paths, &tables[TABLE_STEPS]) && count_views(paths, tables) &&
                   count_log(&tables[TABLE_STEPS], &roles->view_opened) &&
                   count_log(&tables[TABLE_REACH], &roles->view_opened) &&
                   count_log(&tables[TABLE_ENGAGEMENT], &roles->view_engaged);

    figures->numbers[NUMBER_FOLLOWED] = roles->view_opened.event != NULL;
    figures->numbers[NUMBER_FOLLOWED_ENGAGEMENT] = roles->view_engaged.event != NULL;
    figures->numbers[NUMBER_UNORDERED] = paths->has_summary;
    paths->has_summary = false;
    counters_free(&paths->steps);
    return counted;
}

void paths_free(struct paths *paths)
{
    free(paths->views);
    counters_free(&paths->steps);
    *paths = (struct paths){0};
}
