#include "cli/key_values.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/diag.h"
#include "base/utf8.h"

enum { LABEL_COLUMNS = 26 };

bool key_values_choose_format(struct key_values *values, const char *format)
{
    *values = (struct key_values){.is_json = text_equals_any_case(text_from(format), TEXT("json"))};
    if (!format || values->is_json || text_equals_any_case(text_from(format), TEXT("table")))
        return true;
    diag_error("--format: expected table or json");
    return false;
}

void key_values_begin(struct key_values *values, const struct settings *settings)
{
    values->object = values->is_json ? json_object() : NULL;
    key_values_text(values, "mode", "Mode", settings_mode_name(settings));
    key_values_text(values, "root", "Root", settings->root);
}

void key_values_json(struct key_values *values, const char *key, json_t *value)
{
    if (json_object_set_new(values->object, key, value) == 0)
        return;
    json_decref(values->object);
    values->object = NULL;
}

json_t *key_values_make_string(const char *text)
{
    char *copy = strdup(text);

    if (!copy)
        return NULL;
    utf8_mend(copy);
    json_t *string = json_string(copy);
    free(copy);
    return string;
}

void key_values_text(struct key_values *values, const char *key, const char *label,
                     const char *text)
{
    if (values->is_json)
        key_values_json(values, key, key_values_make_string(text));
    else if (label)
        printf("%-*s %s\n", LABEL_COLUMNS, label, text);
}

/* jansson's integers are signed, so a number of 2^63 or more becomes a real. */
void key_values_number(struct key_values *values, const char *key, const char *label,
                       uint64_t number)
{
    if (values->is_json)
        key_values_json(values, key,
                        number <= INT64_MAX ? json_integer((json_int_t)number)
                                            : json_real((double)number));
    else if (label)
        printf("%-*s %" PRIu64 "\n", LABEL_COLUMNS, label, number);
}

void key_values_if_any(struct key_values *values, const char *key, const char *label,
                       uint64_t number)
{
    key_values_number(values, key, number > 0 ? label : NULL, number);
}

void key_values_bytes(struct key_values *values, const char *key, const char *label, uint64_t bytes)
{
    const char *prefix = "KMGTPE";
    double amount = (double)bytes / 1024;

    for (; amount >= 1024; prefix++)
        amount /= 1024;
    if (values->is_json || !label)
        key_values_number(values, key, label, bytes);
    else if (bytes < 1024)
        printf("%-*s %" PRIu64 " bytes\n", LABEL_COLUMNS, label, bytes);
    else
        printf("%-*s %.1f %ciB\n", LABEL_COLUMNS, label, amount, *prefix);
}

void key_values_flag(struct key_values *values, const char *key, const char *label, bool flag)
{
    if (values->is_json)
        key_values_json(values, key, json_boolean(flag));
    else
        key_values_text(values, key, label, flag ? "yes" : "no");
}

void key_values_end(struct key_values *values)
{
    if (!values->is_json)
        return;
    char *text = values->object ? json_dumps(values->object, JSON_INDENT(2)) : NULL;
    if (!text) {
        diag_error("out of memory");
        exit(EX_OSERR);
    }
    puts(text);
    free(text);
    json_decref(values->object);
    values->object = NULL;
}
