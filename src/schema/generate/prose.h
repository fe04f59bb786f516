/* Writes a description so that it stays text, whatever it holds. */
#pragma once

#include <stdio.h>

#include "events/schema.h"

struct prose_style {
    const char *line_start; /* of each line after the first; NULL keeps the text on one line */
    /* Whether the byte at `at` in a word needs a backslash. The next byte can be read too. */
    bool (*is_special)(const char *word, size_t at);
};

/*
 * `text` is a schema's. Each run of spaces, line ends, controls and characters that reorder text
 * becomes one space, or a line break near the margin.
 */
void prose_write(FILE *out, struct text text, const struct prose_style *style);

/* Writes `text`, if there is any, as a block comment that suits C and TypeScript. */
void prose_write_comment(FILE *out, struct text text, const char *indent);

/* A field's notes are its description, its unit and its default, as far as it has them. */
bool prose_has_notes(const struct schema_field *field);
void prose_write_notes(FILE *out, const struct schema_field *field,
                       const struct prose_style *style);
void prose_write_notes_comment(FILE *out, const struct schema_field *field, const char *indent);
