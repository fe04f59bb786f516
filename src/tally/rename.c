#include "tally/rename.h"

void rename_combination(const struct schema *schema, struct text combination,
                        struct buffer *renamed)
{
    struct text name = schema_current_name(schema->renamed, text_take(&combination, ' '));
    const struct schema_event *event = schema_find_event(schema, name);

    buffer_add(renamed, name);
    while (combination.length > 0) {
        struct text value = text_take(&combination, ' ');
        name = schema_current_name(event ? event->renamed : NULL, text_take(&value, '='));
        const struct schema_field *field = event ? schema_find_field(event, name) : NULL;
        buffer_add_byte(renamed, ' ');
        buffer_add(renamed, name);
        buffer_add_byte(renamed, '=');
        buffer_add(renamed, schema_current_name(field ? field->renamed : NULL, value));
    }
}

void rename_views(const struct schema_role *role, struct text views, struct buffer *renamed)
{
    while (views.length > 0) {
        buffer_add(renamed, schema_current_name(role->field->renamed, text_take(&views, ' ')));
        if (views.length > 0)
            buffer_add_byte(renamed, ' ');
    }
}
