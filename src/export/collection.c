#include "export/collection.h"

#include <jansson.h>
#include <sodium.h>

#include "base/diag.h"
#include "base/random.h"
#include "base/utf8.h"

#define ENDPOINT_KEY "remote_write_endpoint"
#define TOKEN_KEY "remote_write_auth_token"
#define OLD_TOKEN_KEY "remote_write_bearer_token"
#define ID_KEY "machine_id"

static struct text string_text(const json_t *string)
{
    return json_is_string(string)
               ? (struct text){json_string_value(string), json_string_length(string)}
               : TEXT("");
}

/* One that is absent or null is empty. */
static bool get_string(const json_t *document, const char *key, struct text *text,
                       struct problem *problem)
{
    const json_t *value = json_object_get(document, key);

    *text = string_text(value);
    return !value || json_is_null(value) || json_is_string(value) ||
           FAIL(problem, "%s must be a string", key);
}

static bool has_space_or_control(struct text text)
{
    while (text.length > 0) {
        uint32_t character = 0;
        size_t length = utf8_decode(text, &character);
        if (length == 0 || character < ' ' || (character >= 0x7f && character <= 0x9f) ||
            utf8_space_length(text) > 0)
            return true;
        text = text_after(text, length);
    }
    return false;
}

static bool read_destination(struct collection *collection, const json_t *document,
                             struct problem *problem)
{
    struct text url;
    struct text token;
    struct problem cause;

    if (!get_string(document, ENDPOINT_KEY, &url, problem) ||
        !get_string(document, TOKEN_KEY, &token, problem))
        return false;
    if (url.length == 0)
        return FAIL(problem, "%s is set, but there is no " ENDPOINT_KEY,
                    token.length > 0 ? TOKEN_KEY : "enabled");
    if (!endpoint_parse(&collection->endpoint, url, &cause))
        return FAIL(problem, ENDPOINT_KEY " %s", cause.text);
    if (has_space_or_control(token))
        return FAIL(problem, TOKEN_KEY " must have no whitespace or control character; give the "
                                       "token alone, without \"Bearer\"");
    return text_copy(token, collection->token, sizeof collection->token) ||
           FAIL(problem, TOKEN_KEY " must be shorter than %d bytes", COLLECTION_TOKEN_BYTES);
}

/* The ID is exported, so anything else in its place, such as a host's name, is refused. */
static bool read_id(struct collection *collection, const json_t *value, struct problem *problem)
{
    struct text text = string_text(value);
    unsigned char id[COLLECTION_ID_LENGTH / 2];

    if (!value)
        return true;
    if (text.length != COLLECTION_ID_LENGTH ||
        sodium_hex2bin(id, sizeof id, text.data, text.length, NULL, NULL, NULL) != 0)
        return FAIL(problem, ID_KEY " must be %d hex characters; remove it to get a new one",
                    COLLECTION_ID_LENGTH);
    sodium_bin2hex(collection->machine_id, sizeof collection->machine_id, id, sizeof id);
    return true;
}

static void list_unknown_keys(struct collection *collection, json_t *document)
{
    static const char *const known[] = {"enabled", ENDPOINT_KEY, TOKEN_KEY, ID_KEY};
    struct buffer list = {.data = collection->unknown_keys,
                          .capacity = sizeof collection->unknown_keys - 1};
    const char *key;
    json_t *value;

    json_object_foreach(document, key, value) {
        size_t i = 0;
        while (i < COUNT_OF(known) && strcmp(key, known[i]) != 0)
            i++;
        if (i == COUNT_OF(known))
            buffer_printf(&list, "%s%.64s", list.length > 0 ? ", " : "", key[0] ? key : "\"\"");
    }
    list.data[list.length] = '\0';
}

static bool read_document(struct collection *collection, json_t *document, struct problem *problem)
{
    const json_t *enabled = json_object_get(document, "enabled");

    if (!json_is_object(document))
        return FAIL(problem, "it is malformed: expected a JSON object");
    if (json_object_get(document, OLD_TOKEN_KEY))
        return FAIL(problem, OLD_TOKEN_KEY " is an old key; rename it to " TOKEN_KEY);
    if (!json_is_boolean(enabled))
        return FAIL(problem, "enabled must be a JSON boolean: true or false, without quotes");
    collection->enabled = json_is_true(enabled);
    if (!collection->enabled)
        return true;
    list_unknown_keys(collection, document);
    return read_destination(collection, document, problem) &&
           read_id(collection, json_object_get(document, ID_KEY), problem);
}

/* Not jansson's own text, which quotes the input and so could show the token. */
static bool refuse_syntax(struct text source, const json_error_t *error, struct problem *problem)
{
    if (json_error_code(error) == json_error_invalid_utf8 || memchr(source.data, 0, source.length))
        return FAIL(problem, "it is malformed: expected UTF-8 text; save it in that encoding");
    return FAIL(problem, "it is malformed at line %d, column %d: expected %s", error->line,
                error->column,
                json_error_code(error) == json_error_duplicate_key
                    ? "each key once"
                    : "valid JSON, which has no comments and no comma before a }");
}

bool collection_parse(struct collection *collection, struct text source, struct problem *problem)
{
    const size_t flags =
        JSON_REJECT_DUPLICATES | JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL;
    json_error_t error;

    collection_wipe(collection);
    source = text_without_bom(source);
    json_t *document = json_loadb(source.data, source.length, flags, &error);
    bool valid = document ? read_document(collection, document, problem)
                          : refuse_syntax(source, &error, problem);
    json_decref(document);
    if (!valid)
        collection_wipe(collection);
    return valid;
}

void collection_add_id(struct collection *collection, struct text source, struct buffer *rewritten)
{
    struct text unclosed = text_trim(text_without_bom(source));

    random_hex(collection->machine_id, sizeof collection->machine_id);
    unclosed.length--;
    buffer_add(rewritten, text_trim(unclosed));
    buffer_printf(rewritten, ",\n  \"" ID_KEY "\": \"%s\"\n}\n", collection->machine_id);
}

void collection_warn(const struct collection *collection)
{
    if (collection->unknown_keys[0])
        diag_warning(
            "collection.json has keys that are ignored: %s; the keys are enabled, " ENDPOINT_KEY
            ", " TOKEN_KEY " and " ID_KEY,
            collection->unknown_keys);
}

void collection_wipe(struct collection *collection)
{
    sodium_memzero(collection, sizeof *collection);
}
