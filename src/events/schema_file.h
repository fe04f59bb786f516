/* Reads and checks a schema file. A problem gives the place and the cause. */
#pragma once

#include "base/file.h"
#include "base/problem.h"
#include "events/schema.h"

enum { SCHEMA_FILE_MAX_BYTES = 1024 * 1024 };

/* On failure there is nothing to free. */
MUST_CHECK bool schema_file_load(struct schema *schema, const char *path, struct problem *problem);

/* The two halves of schema_file_load, for a caller that needs the file's text too. */
MUST_CHECK bool schema_file_read(struct file_content *content, const char *path,
                                 struct problem *problem);
MUST_CHECK bool schema_file_parse(struct schema *schema, struct text source,
                                  struct problem *problem);

/* Safe on a zeroed or freed schema. */
void schema_free(struct schema *schema);
