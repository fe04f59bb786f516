/*
 * An env file, read as python-dotenv reads it, because it may be the visualizer's own: `export`,
 * both kinds of quotes, escapes, comments, values over several lines, ${NAME} and
 * ${NAME:-default}.
 */
#pragma once

#include "base/buffer.h"
#include "base/problem.h"

enum {
    ENV_FILE_MAX_BYTES = 256 * 1024,
    ENV_FILE_MAX_ENTRIES = 4096,
};

struct env_entry {
    const char *name;  /* empty if not even the name could be read */
    const char *value; /* NULL if the statement could not be parsed */
    unsigned line;
    bool is_bare; /* a name with no "=", which python-dotenv leaves unset; its value is empty */
};

struct env_file {
    struct env_entry *entries;
    size_t count;
    struct buffer storage;
    struct json_t *latest; /* for each name, the index of its last entry with a value */
    bool has_bom;
};

/* Fails only if the file is too large or is not text. Free `file` whatever the result. */
MUST_CHECK bool env_file_parse(struct env_file *file, struct text source, struct problem *problem);

/* The last entry that gives `name` a value, and that value; or NULL. */
const struct env_entry *env_file_find(const struct env_file *file, const char *name);
const char *env_file_get(const struct env_file *file, const char *name);

void env_file_free(struct env_file *file);
