#include "config/env_file.h"
#include "config/setting_value.h"
#include "fuzz/fuzz.h"

/* Gives the value to every setting. None may overflow a buffer, in parsing it or in showing it. */
static void parse_as_each_setting(const char *value)
{
    static struct settings settings;
    struct problem problem;

    for (size_t i = 0; i < setting_count; i++) {
        char shown[SETTINGS_LIST_BYTES];
        struct buffer buffer = BUFFER_OVER(shown);
        if (setting_value_parse(&setting_table[i], text_from(value), &settings, &problem))
            setting_value_format(&setting_table[i], &settings, &buffer);
        FUZZ_REQUIRE(!buffer.overflowed);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct env_file file;
    struct problem problem;

    if (env_file_parse(&file, FUZZ_TEXT(data, size), &problem) && file.count > 0) {
        const struct env_entry *last = &file.entries[file.count - 1];
        if (last->value) {
            FUZZ_REQUIRE(env_file_get(&file, last->name) == last->value);
            parse_as_each_setting(last->value);
        }
    }
    env_file_free(&file);
    return 0;
}
