#include "tally/rename.h"

#include <stdlib.h>

#include "events/entry.h"
#include "events/funnel.h"
#include "tally/path.h"

static char *copy_of(struct text text)
{
    return strndup(text.data, text.length);
}

static char *rename_combination(const struct schema *schema, struct text key)
{
    char storage[ENTRY_COMBINATION_MAX_BYTES];
    struct buffer renamed = BUFFER_OVER(storage);
    struct event event;

    if (!entry_resolve(key, schema, &event))
        return copy_of(key);
    struct entry entry = {.event = event.type->name};
    for (const struct schema_field *field = schema_next_field(event.type, ""); field;
         field = schema_next_field(event.type, field->name.data))
        entry.fields[entry.field_count++] =
            (struct entry_field){field->name, event.values[field - event.type->fields]};
    entry_write_combination(&entry, &renamed);
    return copy_of(buffer_text(&renamed));
}

static struct text rename_view(const struct schema_role *role, struct text view)
{
    return role->field ? schema_current_name(role->field->renamed, view) : view;
}

static char *rename_step(const struct schema_role *role, struct text key)
{
    char storage[PATH_STEP_KEY_BYTES];
    struct buffer renamed = BUFFER_OVER(storage);
    struct text from = text_take(&key, ' ');

    path_write_step_key(&renamed, rename_view(role, from), rename_view(role, key));
    return copy_of(buffer_text(&renamed));
}

static char *rename_key(enum figures_table table, struct text key, const void *context)
{
    const struct schema *schema = context;
    const struct schema_roles *roles = &schema->roles;

    switch (table) {
    case TABLE_TOTALS:
        return rename_combination(schema, key);
    case TABLE_REACH:
        return copy_of(rename_view(&roles->view_opened, key));
    case TABLE_STEPS:
        return rename_step(&roles->view_opened, key);
    case TABLE_ENGAGEMENT:
        return copy_of(rename_view(&roles->view_engaged, key));
    default:
        return funnel_rename_key(schema, key);
    }
}

bool rename_figures(struct figures *figures, const struct schema *schema)
{
    return !schema->has_renames || figures_change_keys(figures, rename_key, schema);
}
