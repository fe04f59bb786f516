#include "tally/path.h"

#include <stdlib.h>

struct text path_place_name(const struct schema_field *views, size_t index)
{
    return index < views->value_count ? views->values[index].name : TEXT(FIGURES_OUTSIDE);
}

void path_write_step_key(struct buffer *key, struct text from, struct text to)
{
    buffer_add(key, from);
    buffer_add_byte(key, ' ');
    buffer_add(key, to);
}

bool path_init(struct path *path, const struct schema_field *views)
{
    size_t places = views->value_count + 1;

    *path = (struct path){
        .views = views,
        .outside = places - 1,
        .steps = calloc(places * places, sizeof *path->steps),
        .steps_taken = calloc(places * places, sizeof *path->steps_taken),
    };
    return path->steps && path->steps_taken;
}

void path_start(struct path *path)
{
    while (path->steps_taken_count > 0)
        path->steps[path->steps_taken[--path->steps_taken_count]] = 0;
    path->place = path->outside;
    path->is_broken = false;
}

static void leave(struct path *path)
{
    if (path->place != path->outside)
        path_go_to(path, path->outside);
}

void path_break(struct path *path)
{
    path->is_broken = true;
    leave(path);
}

bool path_finish(struct path *path, struct figures *figures)
{
    leave(path);
    figures->numbers[NUMBER_UNORDERED] = path->is_broken;
    for (size_t i = 0; i < path->steps_taken_count; i++) {
        char storage[PATH_STEP_KEY_BYTES];
        struct buffer key = BUFFER_OVER(storage);
        size_t step = path->steps_taken[i];
        path_write_step_key(&key, path_place_name(path->views, step / (path->outside + 1)),
                            path_place_name(path->views, step % (path->outside + 1)));
        if (!counters_add(&figures->tables[TABLE_STEPS], buffer_text(&key),
                          (struct amount){.count = path->steps[step], .sessions = 1}))
            return false;
    }
    return true;
}

void path_free(struct path *path)
{
    free(path->steps);
    free(path->steps_taken);
}
