/* The report as one HTML file: the files in page/, with the data inside. */
#pragma once

#include <stdio.h>

#include "base/text.h"

/* `data` is JSON. Write errors are left on the stream. */
void page_write(FILE *stream, const char *data);

/* The JSON within a page that any version wrote. Empty if this is no such page. */
struct text page_find_data(struct text page);

/* Writes such a page again, with `data` in place of its own. */
void page_rewrite(FILE *stream, struct text page, const char *data);
