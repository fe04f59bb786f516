#include "model/schemas.h"

#include <jansson.h>
#include <stdlib.h>

#include "events/schema_file.h"
#include "unit/support.h"

static const char base[] =
    "{'schema_version': 1, 'service': 'app', 'events': {"
    "'opened': {'origin': 'client', 'fields': {'view': {'values': ['a', 'b', 'c']}}},"
    "'engaged': {'origin': 'client', 'fields': {'view': {'values': ['a', 'b', 'c']}}},"
    "'loaded': {'origin': 'client', 'fields': {'kind': {'values': ['a', 'b', 'c']}}},"
    "'failed': {'origin': 'client', 'fields': {'kind': {'values': ['a', 'b', 'c']}}}},"
    "'report': {'views': {'opened': 'opened', 'engaged': 'engaged', 'field': 'view'},"
    "'funnels': {}}}";

/* Each %s stands for the name of the event `loaded`, which an edit may change. */
static const char *const funnels[MODEL_FUNNELS] = {
    "[{'event': 'opened', 'fields': {'view': ['a']}}, {'event': '%s'}, {'event': 'engaged'}]",
    "[{'event': 'opened', 'fields': {'view': ['b']}}, {'event': '%s'}, {'event': 'engaged'}]",
    "[{'event': 'failed'}, {'event': '%s', 'fields': {'kind': ['a', 'b']}}]",
    "[{'event': '%s'}, {'event': '%s'}]",
};

bool schemas_declare(unsigned edits, enum model_funnel funnel)
{
    return funnel == FUNNEL_OF_A || (funnel == FUNNEL_OF_B && !(edits & EDIT_MERGE_B)) ||
           (funnel == FUNNEL_OF_FAILED && !(edits & EDIT_LACK_FAILED)) ||
           (funnel == FUNNEL_ADDED && edits & EDIT_ADD_FUNNEL);
}

/* Parses JSON that is written with ' for ", after putting `loaded` in place of each %s. */
static json_t *parse(const char *text, const char *loaded)
{
    char json[1024];
    char *end = json;

    for (; *text; text++) {
        if (*text == '%') {
            end = stpcpy(end, loaded);
            text++;
        } else {
            *end++ = (char)(*text == '\'' ? '"' : *text);
        }
    }
    json_t *parsed = json_loadb(json, (size_t)(end - json), 0, NULL);
    assert_non_null(parsed);
    return parsed;
}

static json_t *fields_of(const json_t *events, const char *event)
{
    return json_object_get(json_object_get(events, event), "fields");
}

static void merge_views(json_t *view, unsigned edits)
{
    json_t *renamed = json_object();

    if (edits & EDIT_MERGE_C) {
        json_array_remove(json_object_get(view, "values"), 2);
        json_object_set_new(renamed, "c", json_string("a"));
    }
    if (edits & EDIT_MERGE_B) {
        json_array_remove(json_object_get(view, "values"), 1);
        json_object_set_new(renamed, "b", json_string("a"));
    }
    if (json_object_size(renamed) > 0)
        json_object_set(view, "renamed", renamed);
    json_decref(renamed);
}

static void edit_events(json_t *document, unsigned edits)
{
    json_t *events = json_object_get(document, "events");

    merge_views(json_object_get(fields_of(events, "opened"), "view"), edits);
    merge_views(json_object_get(fields_of(events, "engaged"), "view"), edits);
    if (edits & EDIT_ADD_SIZE)
        json_object_set_new(fields_of(events, "loaded"), "size",
                            parse("{'values': ['large', 'unknown'], 'default': 'unknown'}", ""));
    if (edits & EDIT_NEED_FIELD)
        json_object_set_new(fields_of(events, "loaded"), "color", parse("{'values': ['x']}", ""));
    if (edits & EDIT_LACK_FAILED)
        json_object_del(events, "failed");
    if (edits & EDIT_RENAME_LOADED) {
        json_object_set(events, "shown", json_object_get(events, "loaded"));
        json_object_del(events, "loaded");
        json_object_set_new(document, "renamed", parse("{'loaded': 'shown'}", ""));
    }
}

static void edit_report(json_t *report, unsigned edits)
{
    for (enum model_funnel i = 0; i < MODEL_FUNNELS; i++)
        if (schemas_declare(edits, i))
            json_object_set_new(json_object_get(report, "funnels"),
                                (char[]){'f', (char)('0' + i), '\0'},
                                parse(funnels[i], edits & EDIT_RENAME_LOADED ? "shown" : "loaded"));
    if (edits & EDIT_SWAP_VIEWS)
        json_object_set_new(
            report, "views",
            parse("{'opened': 'engaged', 'engaged': 'opened', 'field': 'view'}", ""));
    if (edits & EDIT_LACK_VIEWS)
        json_object_del(report, "views");
}

void schemas_make(struct schema *schema, unsigned edits)
{
    json_t *document = parse(base, "");
    struct problem problem;

    edit_events(document, edits);
    edit_report(json_object_get(document, "report"), edits);
    char *text = json_dumps(document, 0);
    if (!schema_file_parse(schema, text_from(text), &problem))
        fail_msg("%s", problem.text);
    free(text);
    json_decref(document);
}
