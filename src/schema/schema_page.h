/* The vocabulary that the visualizer's page docs/src/event-logging.md lists. */
#pragma once

#include <jansson.h>

#include "base/problem.h"
#include "base/text.h"

enum { SCHEMA_PAGE_MAX_BYTES = 1024 * 1024 };

/*
 * Gives {event: {field: {value: true}}} in the page's order, to free, or NULL. A field is null if
 * the page describes it in words. No name has been checked, and a very long one is cut short.
 */
json_t *schema_page_parse(struct text page, struct problem *problem);
