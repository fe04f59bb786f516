#include "config/keys.h"

#include <fcntl.h>
#include <jansson.h>
#include <sodium.h>

#include "base/file.h"
#include "base/utf8.h"

enum { MINIMUM_BYTES = 8, STRONG_BYTES = 32 };

#define VISUALIZER_DEFAULT_KEY "90909"
#define REMEDY "make a strong one with `usagelog keygen`, and give Flask the same"

/* The minimum length applies to the trimmed key, but Flask signs with the key as it is. */
static bool add_key(struct keys *keys, struct text key, const char *name, settings_warner *warn,
                    struct problem *problem)
{
    struct text trimmed = utf8_trim(key);
    size_t start = keys->count > 0 ? keys->ends[keys->count - 1] : 0;

    if (text_equals(trimmed, TEXT(VISUALIZER_DEFAULT_KEY)))
        return FAIL(problem, "%s is the visualizer's public default; " REMEDY, name);
    if (trimmed.length < MINIMUM_BYTES)
        return FAIL(problem, "%s has under %d bytes, not counting whitespace around it; " REMEDY,
                    name, MINIMUM_BYTES);
    if (keys->count == COUNT_OF(keys->ends) || key.length > sizeof keys->bytes - start)
        return FAIL(problem, "SECRET_KEY_FALLBACKS has more than %d keys; drop the oldest",
                    KEYS_MAX_FALLBACKS);
    if (trimmed.length < STRONG_BYTES && warn)
        warn("%s has under %d bytes; " REMEDY, name, STRONG_BYTES);
    memcpy(keys->bytes + start, key.data, key.length);
    keys->ends[keys->count++] = start + key.length;
    return true;
}

static bool add_key_file(struct keys *keys, const char *path, settings_warner *warn,
                         struct problem *problem)
{
    struct file_content content;
    int error = file_read(AT_FDCWD, path, 0, SETTINGS_LIST_BYTES, &content);

    /* The path is left out, in case the key itself was put there by mistake. */
    if (error)
        return FAIL(problem, "cannot read SECRET_KEY_FILE: %s; name a file that holds the key",
                    strerror(error));
    struct text key = file_content_text(&content);
    if (key.length > 0 && key.data[key.length - 1] == '\n')
        key.length -= key.length > 1 && key.data[key.length - 2] == '\r' ? 2 : 1;
    bool added = add_key(keys, key, "the key in SECRET_KEY_FILE", warn, problem);
    file_content_free(&content);
    return added;
}

static bool add_signing_key(struct keys *keys, const struct settings *settings,
                            settings_warner *warn, struct problem *problem)
{
    if (settings->secret_key[0] && settings->secret_key_file[0])
        return FAIL(problem, "SECRET_KEY and SECRET_KEY_FILE are both set; keep one");
    if (settings->secret_key_file[0])
        return add_key_file(keys, settings->secret_key_file, warn, problem);
    if (!settings->secret_key[0])
        return FAIL(problem, "SECRET_KEY is not set, and hosted mode needs it; " REMEDY);
    return add_key(keys, text_from(settings->secret_key), "SECRET_KEY", warn, problem);
}

static bool add_fallbacks(struct keys *keys, const char *source, settings_warner *warn,
                          struct problem *problem)
{
    json_t *list = json_loads(source, 0, NULL);
    bool added = json_is_array(list);

    problem_set(problem, "SECRET_KEY_FALLBACKS must be a JSON array of strings, such as "
                         "'[\"earlier key\"]' with the outer quotes");
    for (size_t i = 0; added && i < json_array_size(list); i++) {
        const char *key = json_string_value(json_array_get(list, i));
        added =
            key && add_key(keys, text_from(key), "a key in SECRET_KEY_FALLBACKS", warn, problem);
    }
    json_decref(list);
    return added;
}

bool keys_load(struct keys *keys, const struct settings *settings, settings_warner *warn,
               struct problem *problem)
{
    keys->count = 0;
    if (!add_signing_key(keys, settings, warn, problem))
        return false;
    return text_trim(text_from(settings->secret_key_fallbacks)).length == 0 ||
           add_fallbacks(keys, settings->secret_key_fallbacks, warn, problem);
}

struct text keys_get(const struct keys *keys, size_t index)
{
    size_t start = index > 0 ? keys->ends[index - 1] : 0;

    return (struct text){keys->bytes + start, keys->ends[index] - start};
}

void keys_derive(const struct keys *keys, size_t index, const char *purpose,
                 unsigned char derived[static KEYS_DERIVED_BYTES])
{
    struct text secret = keys_get(keys, index);

    crypto_generichash(derived, KEYS_DERIVED_BYTES, (const unsigned char *)secret.data,
                       secret.length, (const unsigned char *)purpose, strlen(purpose));
}
