/* The report as one HTML file: the files in page/, with the data inside. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/macros.h"

/* False if the data could not be written. Other write errors are left on the stream. */
MUST_CHECK bool page_write(FILE *stream, const json_t *data);
