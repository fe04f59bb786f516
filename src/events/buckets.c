#include "events/buckets.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "events/schema_json.h"

static bool read_bounds(struct buckets *buckets, const json_t *list, struct problem *problem)
{
    size_t count = json_array_size(list);

    if (count == 0 || count > BUCKETS_MAX_BOUNDS)
        return FAIL(problem, "expected a list of 1 to %d rising whole numbers, as in [100, 300]",
                    BUCKETS_MAX_BOUNDS);
    for (size_t i = 0; i < count; i++) {
        double bound = json_number_value(json_array_get(list, i));
        if (bound < 1 || bound > BUCKETS_MAX_BOUND || bound > (double)(uint64_t)bound)
            return FAIL(problem, "item %zu must be a whole number from 1 to %" PRIu64, i + 1,
                        (uint64_t)BUCKETS_MAX_BOUND);
        buckets->bounds[i] = (uint64_t)bound;
        if (i > 0 && buckets->bounds[i] <= buckets->bounds[i - 1])
            return FAIL(problem, "item %zu must be greater than the one before it", i + 1);
    }
    buckets->bound_count = count;
    return true;
}

static bool read_unit(struct buckets *buckets, const json_t *object, struct problem *problem)
{
    struct text unit = schema_json_text(object, "unit");
    bool is_plain = unit.length > 0 && unit.length <= BUCKETS_MAX_UNIT_BYTES;

    for (size_t i = 0; i < unit.length; i++)
        is_plain &= (unsigned char)unit.data[i] >= ' ' && unit.data[i] != '\x7f';
    buckets->unit = unit;
    return is_plain || !json_object_get(object, "unit") ||
           FAIL(problem, "unit: expected one line of 1 to %d bytes, such as \"ms\"",
                BUCKETS_MAX_UNIT_BYTES);
}

static void name_values(struct schema_field *field)
{
    struct buckets *buckets = field->buckets;

    for (size_t i = 0; i <= buckets->bound_count; i++) {
        char *name = buckets->names[i];
        uint64_t start = i > 0 ? buckets->bounds[i - 1] : 0;
        if (i < buckets->bound_count)
            snprintf(name, sizeof buckets->names[i], "%" PRIu64 "-%" PRIu64, start,
                     buckets->bounds[i]);
        else
            snprintf(name, sizeof buckets->names[i], "%" PRIu64 "+", start);
        field->values[field->value_count++].name = text_from(name);
    }
    field->values[field->value_count++].name = TEXT(SCHEMA_UNKNOWN_VALUE);
}

bool buckets_read(struct schema_field *field, const json_t *object, struct problem *problem)
{
    field->buckets = calloc(1, sizeof *field->buckets);
    field->values = calloc(BUCKETS_MAX_BOUNDS + 2, sizeof *field->values);
    if (!field->buckets || !field->values)
        return FAIL(problem, "out of memory");
    if (!read_bounds(field->buckets, json_object_get(object, "buckets"), problem))
        return schema_json_at(problem, "buckets");
    name_values(field);
    return read_unit(field->buckets, object, problem);
}

/* Takes a sign, if there is one, and returns whether it is a minus. */
static bool take_sign(struct text *rest)
{
    return !text_skip(rest, TEXT("+")) && text_skip(rest, TEXT("-"));
}

/* A number that has reached the largest bound stops growing, and so never overflows. */
static uint64_t append_digit(uint64_t number, char digit)
{
    return number >= BUCKETS_MAX_BOUND ? number : number * 10 + (uint64_t)(digit - '0');
}

/* Appends the digits before the decimal point. `*places` counts how many of those are left. */
static uint64_t append_digits(uint64_t number, struct text digits, int64_t *places)
{
    for (size_t i = 0; i < digits.length && *places >= 1; i++) {
        number = append_digit(number, digits.data[i]);
        --*places;
    }
    return number;
}

static bool take_exponent(struct text *rest, int64_t *exponent)
{
    *exponent = 0;
    if (!text_skip(rest, TEXT("e")) && !text_skip(rest, TEXT("E")))
        return true;
    bool is_negative = take_sign(rest);
    struct text digits = text_take_digits(rest);
    *exponent = (int64_t)append_digits(0, digits, &(int64_t){INT64_MAX}) * (is_negative ? -1 : 1);
    return digits.length > 0;
}

static bool is_zero(struct text digits)
{
    return digits.length == 0 || text_is_made_of(digits, "0");
}

/*
 * The bounds are whole, so the whole part of a number decides its bucket. strtod would round
 * 99.999999999999999 up to a bound, and in libusagelog it would follow the program's locale.
 */
static bool parse_whole_part(struct text text, uint64_t *number)
{
    bool is_negative = take_sign(&text);
    struct text whole = text_take_digits(&text);
    struct text fraction = text_skip(&text, TEXT(".")) ? text_take_digits(&text) : TEXT("");
    int64_t places;

    if (whole.length + fraction.length == 0 || !take_exponent(&text, &places) || text.length > 0)
        return false;
    places += (int64_t)whole.length;
    *number = append_digits(0, whole, &places);
    *number = append_digits(*number, fraction, &places);
    for (; places > 0 && *number > 0 && *number < BUCKETS_MAX_BOUND; places--)
        *number = append_digit(*number, '0');
    return !is_negative || (is_zero(whole) && is_zero(fraction));
}

const struct schema_value *buckets_find(const struct schema_field *field, struct text number)
{
    const struct buckets *buckets = field->buckets;
    uint64_t whole;
    size_t index = 0;

    if (!parse_whole_part(number, &whole))
        return NULL;
    while (index < buckets->bound_count && whole >= buckets->bounds[index])
        index++;
    return &field->values[index];
}

bool buckets_is_name(struct text text)
{
    return text_take_digits(&text).length > 0 &&
           (text_skip(&text, TEXT("+")) ||
            (text_skip(&text, TEXT("-")) && text_take_digits(&text).length > 0)) &&
           text.length == 0;
}
