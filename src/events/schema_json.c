#include "events/schema_json.h"

static bool is_listed(const char *word, struct text list)
{
    while (list.length > 0)
        if (text_equals(text_trim(text_take(&list, ',')), text_from(word)))
            return true;
    return false;
}

bool schema_json_check_object(json_t *object, const char *known_keys, struct problem *problem)
{
    const char *key;
    json_t *value;

    if (!json_is_object(object))
        return FAIL(problem, "expected an object");
    json_object_foreach(object, key, value) {
        if (!is_listed(key, text_from(known_keys)))
            return FAIL(problem, "unknown key \"%.80s\"; the keys are %s", key, known_keys);
    }
    return true;
}

struct text schema_json_text(const json_t *object, const char *key)
{
    return text_from(json_string_value(json_object_get(object, key)));
}
