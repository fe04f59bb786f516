/*
 * The vocabulary: which events exist, and the fields and values of each. Every text in a schema
 * lives as long as the schema and is followed by a NUL, so its `data` is also a C string.
 */
#pragma once

#include "base/text.h"

/* These bounds keep the longest possible line under LINE_MAX_BYTES. */
enum {
    SCHEMA_VERSION = 1,
    SCHEMA_MAX_EVENTS = 1024,
    SCHEMA_MAX_FIELDS = 16,
    SCHEMA_MAX_VALUES = 1024,
    SCHEMA_MAX_RENAMES = 1024, /* in one `renamed` object */
    SCHEMA_MAX_NAME_BYTES = 64,
    SCHEMA_MAX_VALUE_BYTES = 128,
};

/* What a field with a shape or with buckets holds when there is no value that fits. */
#define SCHEMA_UNKNOWN_VALUE "unknown"

enum schema_shape {
    SHAPE_NONE, /* the field has a list of values, which may be its buckets */
    SHAPE_RELEASE,
    SHAPE_MAJOR_MINOR,
};

enum schema_origin {
    ORIGIN_CLIENT,
    ORIGIN_SERVER,
};

struct schema_value {
    struct text name;
    bool retired;
    bool local_only;
};

struct schema_field {
    struct text name;
    struct text description;
    enum schema_shape shape;
    struct schema_value *values;
    size_t value_count;
    struct buckets *buckets;   /* see events/buckets.h; NULL unless the field takes numbers */
    struct text default_value; /* for an event that lacks the field; empty if it is required */
    struct json_t *renamed;    /* its values' earlier names, for schema_current_name; or NULL */
};

struct schema_event {
    struct text name;
    struct text description;
    enum schema_origin origin;
    bool exported;
    bool local_only;
    struct schema_field *fields; /* in line order */
    size_t field_count;
    struct json_t *renamed; /* its fields' earlier names, or NULL */
};

/* One field, with a list of values, of one event. Both are NULL if the role is not declared. */
struct schema_role {
    const struct schema_event *event;
    const struct schema_field *field;
};

/*
 * The events behind the report's tabs; see events/role.h. view_engaged needs view_opened. The four
 * roles of loads are either all declared or all absent.
 */
struct schema_roles {
    struct schema_role view_opened, view_engaged;
    struct schema_role loaded_kind, loaded_source, failed_kind, failed_reason;
};

struct schema {
    struct text service;
    struct schema_event *events;
    size_t event_count;
    struct json_t *renamed; /* its events' earlier names, or NULL */
    struct schema_roles roles;
    struct funnel *funnels; /* see events/funnel.h */
    size_t funnel_count;
    struct feature *features; /* see events/feature.h */
    size_t feature_count;
    struct json_t *document; /* owns the texts */
};

/* Each returns NULL if there is no such thing. They know only today's names. */
const struct schema_event *schema_find_event(const struct schema *schema, struct text name);
const struct schema_field *schema_find_field(const struct schema_event *event, struct text name);
const struct schema_value *schema_find_value(const struct schema_field *field, struct text name);

/* As strcmp, for two of a field's values. Buckets have their own order; the rest sort as text. */
int schema_compare_values(const struct schema_field *field, struct text a, struct text b);

/* What `name` is called today, by one of the `renamed` above: itself, unless it was renamed. */
struct text schema_current_name(const struct json_t *renamed, struct text name);

/* The field whose name is the first to sort after `name`, or NULL. */
const struct schema_field *schema_next_field(const struct schema_event *event, const char *name);

/* [a-z][a-z0-9_]* and [A-Za-z0-9._:+-]+, within their bounds. */
bool schema_is_name(struct text text);
bool schema_is_value(struct text text);

#define SCHEMA_SERVICE_RULE "a name that matches [a-z][a-z0-9_-]* and has at most 64 bytes"
bool schema_is_service(struct text text);

/* The keys that a line or the export uses for itself. */
bool schema_is_reserved(struct text name);

/* SCHEMA_UNKNOWN_VALUE fits every shape. */
bool schema_fits_shape(enum schema_shape shape, struct text value);

/* How the schema file spells a shape and an origin. */
const char *schema_shape_name(enum schema_shape shape);
const char *schema_origin_name(enum schema_origin origin);
