#include "config/env_file.h"

#include <jansson.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/utf8.h"

/* References can make values longer than the file. */
enum { STORAGE_BYTES = 4 * ENV_FILE_MAX_BYTES, REFERENCE_MAX_BYTES = 256 };

static bool starts_with_any(struct text text, const char *bytes)
{
    return text.length > 0 && strchr(bytes, text.data[0]);
}

/* Skips whitespace up to any byte of `stops`. True if there was some. */
static bool skip_spaces(struct text *rest, const char *stops)
{
    size_t before = rest->length;

    for (size_t space; !starts_with_any(*rest, stops) && (space = utf8_space_length(*rest)) > 0;)
        *rest = text_after(*rest, space);
    return rest->length < before;
}

static struct text take_until(struct text *rest, const char *stops, bool stop_at_space)
{
    const char *start = rest->data;

    while (rest->length > 0 && !starts_with_any(*rest, stops) &&
           !(stop_at_space && utf8_space_length(*rest) > 0))
        *rest = text_after(*rest, 1);
    return text_between(start, rest->data);
}

static bool take_name(struct text *rest, struct text *name)
{
    struct text after = *rest;

    if (text_skip(&after, TEXT("export")) && skip_spaces(&after, "\n"))
        *rest = after;
    after = *rest;
    if (!text_skip(&after, TEXT("'"))) {
        *name = take_until(rest, "=#", true);
        return name->length > 0 || starts_with_any(*rest, "#");
    }
    struct text quoted = take_until(&after, "'", false);
    if (quoted.length == 0 || !text_skip(&after, TEXT("'")))
        return false;
    *name = quoted;
    *rest = after;
    return true;
}

/* The first quote with no backslash before it closes the value; failing that, the last does. */
static const char *find_closing_quote(struct text quoted)
{
    const char *last = NULL;

    for (size_t i = 1; i < quoted.length; i++) {
        if (quoted.data[i] != quoted.data[0])
            continue;
        last = quoted.data + i;
        if (last[-1] != '\\')
            break;
    }
    return last;
}

static bool take_quoted(struct text *rest, struct buffer *value)
{
    static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";
    const char *escapes = rest->data[0] == '"' ? "\\'\"abfnrtv" : "\\'";
    const char *end = find_closing_quote(*rest);

    if (!end)
        return false;
    for (const char *at = rest->data + 1; at < end; at++) {
        const char *escape = *at == '\\' && at + 1 < end ? strchr(escapes, at[1]) : NULL;
        buffer_add(value, (struct text){escape ? &meanings[escape - escapes] : at, 1});
        at += escape != NULL;
    }
    *rest = text_between(end + 1, rest->data + rest->length);
    return true;
}

/* A '#' starts a comment only after whitespace. */
static void take_unquoted(struct text *rest, struct buffer *value)
{
    struct text line = take_until(rest, "\n", false);
    struct text ahead = line;

    do
        take_until(&ahead, "", true);
    while (skip_spaces(&ahead, "") && !starts_with_any(ahead, "#"));
    buffer_add(value, utf8_trim(text_between(line.data, ahead.data)));
}

static bool take_statement(struct text *rest, struct text *name, struct buffer *value,
                           bool *is_bare)
{
    if (!take_name(rest, name))
        return false;
    skip_spaces(rest, "\n");
    *is_bare = !text_skip(rest, TEXT("="));
    if (!*is_bare) {
        skip_spaces(rest, "\n");
        if (!starts_with_any(*rest, "'\""))
            take_unquoted(rest, value);
        else if (!take_quoted(rest, value))
            return false;
    }
    skip_spaces(rest, "\n");
    return rest->length == 0 || starts_with_any(*rest, "#\n");
}

/*
 * If `rest` starts with ${NAME} or ${NAME:-default}, stores its value and skips it. The environment
 * wins over the file. The caller makes `rest` end in a '}', and the search for the name is limited,
 * so a file full of "${" cannot take quadratic time.
 */
static bool expand_reference(struct env_file *file, struct text *rest)
{
    struct text ahead = *rest;
    char name[REFERENCE_MAX_BYTES];

    if (!text_skip(&ahead, TEXT("${")))
        return false;
    struct text near = {ahead.data, ahead.length < sizeof name ? ahead.length : sizeof name};
    struct text up_to_brace = text_take(&near, '}');
    struct text found = text_take(&up_to_brace, ':');
    if (!text_copy(found, name, sizeof name))
        return false;
    ahead = text_after(ahead, found.length);
    struct text fallback = TEXT("");
    if (text_skip(&ahead, TEXT(":-")))
        fallback = take_until(&ahead, "}", false);
    if (!text_skip(&ahead, TEXT("}")))
        return false;
    const char *value = getenv(name);
    if (!value)
        value = env_file_get(file, name);
    buffer_add(&file->storage, value ? text_from(value) : fallback);
    *rest = ahead;
    return true;
}

static const char *store(struct env_file *file, struct text text, bool expand)
{
    const char *start = file->storage.data + file->storage.length;
    const char *brace = expand ? memrchr(text.data, '}', text.length) : NULL;
    struct text closed = text_between(text.data, brace ? brace + 1 : text.data);
    struct text tail = text_after(text, closed.length);

    while (closed.length > 0 && !file->storage.overflowed) {
        if (expand_reference(file, &closed))
            continue;
        buffer_add_byte(&file->storage, closed.data[0]);
        closed = text_after(closed, 1);
    }
    buffer_add(&file->storage, tail);
    buffer_add_byte(&file->storage, '\0');
    return start;
}

static bool parse_statements(struct env_file *file, struct text rest, struct buffer scratch,
                             struct problem *problem)
{
    const char *counted = rest.data;
    unsigned line = 1;

    for (skip_spaces(&rest, ""); rest.length > 0; skip_spaces(&rest, "")) {
        for (; counted < rest.data; counted++)
            line += *counted == '\n';
        struct text name = TEXT("");
        struct buffer value = scratch;
        bool is_bare = false;
        bool parsed = take_statement(&rest, &name, &value, &is_bare);
        take_until(&rest, "\n", false);
        if (parsed && name.length == 0)
            continue;
        struct env_entry entry = {
            .name = store(file, name, false), .line = line, .is_bare = is_bare};
        entry.value = parsed ? store(file, buffer_text(&value), true) : NULL;
        if (file->count == ENV_FILE_MAX_ENTRIES || file->storage.overflowed)
            return FAIL(problem, "line %u: more than %d names or %d bytes of values; shorten it",
                        line, ENV_FILE_MAX_ENTRIES, STORAGE_BYTES);
        if (parsed && json_object_set_new_nocheck(file->latest, entry.name,
                                                  json_integer((json_int_t)file->count)) != 0)
            return FAIL(problem, "out of memory");
        file->entries[file->count++] = entry;
    }
    return true;
}

/* Python reads CRLF and a lone CR as LF, inside quotes too. */
static struct text unify_line_ends(struct text source, char *unified)
{
    size_t length = 0;

    while (source.length > 0) {
        if (text_skip(&source, TEXT("\r\n")) || text_skip(&source, TEXT("\r"))) {
            unified[length++] = '\n';
        } else {
            unified[length++] = source.data[0];
            source = text_after(source, 1);
        }
    }
    return (struct text){unified, length};
}

bool env_file_parse(struct env_file *file, struct text source, struct problem *problem)
{
    *file = (struct env_file){.has_bom = text_without_bom(source).length < source.length};
    if (memchr(source.data, '\0', source.length))
        return FAIL(problem, "it holds a NUL byte, as UTF-16 does; save it as UTF-8");

    size_t half = source.length + 1;
    char *work = malloc(2 * half);
    file->entries = calloc(ENV_FILE_MAX_ENTRIES, sizeof *file->entries);
    file->storage = (struct buffer){.data = malloc(STORAGE_BYTES), .capacity = STORAGE_BYTES};
    file->latest = json_object();
    if (!work || !file->entries || !file->latest || !file->storage.data) {
        free(work);
        return FAIL(problem, "out of memory");
    }
    bool parsed = parse_statements(file, unify_line_ends(text_without_bom(source), work),
                                   (struct buffer){.data = work + half, .capacity = half}, problem);
    sodium_memzero(work, 2 * half);
    free(work);
    return parsed;
}

const struct env_entry *env_file_find(const struct env_file *file, const char *name)
{
    const json_t *index = json_object_get(file->latest, name);

    return index ? &file->entries[json_integer_value(index)] : NULL;
}

const char *env_file_get(const struct env_file *file, const char *name)
{
    const struct env_entry *entry = env_file_find(file, name);

    return entry ? entry->value : NULL;
}

void env_file_free(struct env_file *file)
{
    if (file->storage.data)
        sodium_memzero(file->storage.data, file->storage.length);
    free(file->storage.data);
    free(file->entries);
    json_decref(file->latest);
    *file = (struct env_file){0};
}
