/*
 * Includes cmocka, and declares the helpers that the unit tests share. A helper fails the running
 * test if it cannot do its job.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"
#include "events/schema.h"

/* Defines a test. cmocka passes each one a `state` argument, which few of them use. */
#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_text_equal(text, expected) assert_string_equal(support_string(text), expected)
#define assert_contains(string, part) support_assert_contains(string, part, __FILE__, __LINE__)

/* A set-up and tear-down that run a test in an empty current directory of its own. */
int support_enter_scratch(void **state);
int support_leave_scratch(void **state);
#define scratch_test(test)                                                                         \
    cmocka_unit_test_setup_teardown(test, support_enter_scratch, support_leave_scratch)

void support_write_file(const char *path, const char *content);

/* Both return a string that is good until the next call of either. */
const char *support_read_file(const char *path);
const char *support_string(struct text text);

/* The shipped data/events.json. */
void support_load_schema(struct schema *schema);

/* Returns a pseudo-random number below `bound`. The same `seed` gives the same sequence. */
uint32_t support_random(uint64_t *seed, uint32_t bound);

void support_assert_contains(const char *string, const char *part, const char *file, int line);
