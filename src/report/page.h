/* The report as one HTML file: the files in page/, with the data inside. */
#pragma once

#include <stdio.h>

/* `data` is JSON. Write errors are left on the stream. */
void page_write(FILE *stream, const char *data);
