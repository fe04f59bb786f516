#include "pool/schema_change.h"

#include <stdlib.h>

#include "base/diag.h"
#include "schema/schema_diff.h"

static size_t count_breaking(const struct schema *old, const struct schema *new)
{
    char *listing = NULL;
    size_t length;
    FILE *stream = open_memstream(&listing, &length);

    if (!stream)
        return 0;
    size_t count = schema_diff_print(stream, old, new).breaking;
    fclose(stream);
    free(listing);
    return count;
}

void schema_change_warn(const struct config *running, const struct config *fresh)
{
    struct schema old = {0}, new = {0};
    struct problem problem;
    bool parsed =
        config_parse_schema(running, &old, &problem) && config_parse_schema(fresh, &new, &problem);
    size_t count = parsed ? count_breaking(&old, &new) : 0;

    if (count > 0)
        diag_warning("stored lines may stop counting under the new schema, for %zu of its changes; "
                     "`usagelog schema diff OLD NEW` lists them, and undoing them brings the "
                     "counts back",
                     count);
    schema_free(&old);
    schema_free(&new);
}
