#include "store/log_place.h"

#include "base/buffer.h"

struct log_place log_place_of(const struct log_id *id)
{
    struct log_place place = {""};

    memcpy(place.directory, id->hex, sizeof id->hex);
    return place;
}

struct log_path log_place_path(const struct log_place *place, const char *name)
{
    struct log_path path = {""};
    struct buffer text = {.data = path.text, .capacity = sizeof path.text - 1};

    if (!log_place_is_local(place)) {
        buffer_add(&text, text_from(place->directory));
        buffer_add_byte(&text, '/');
    }
    buffer_add(&text, text_from(name));
    return path;
}
