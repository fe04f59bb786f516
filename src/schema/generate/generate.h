/* Turns a schema into source code or a page. Code leaves retired values out. */
#pragma once

#include <stdio.h>

#include "events/schema.h"

/* False if memory ran out. The caller checks the stream. */
typedef bool generator(FILE *out, const struct schema *schema);

generator generate_c, generate_python, generate_typescript, generate_markdown;
