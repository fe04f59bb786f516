#include "cli/uncounted.h"

#include <inttypes.h>

#include "base/diag.h"
#include "events/entry.h"
#include "tally/tally.h"

enum { MAX_CAUSES_SHOWN = 5, CAUSE_BYTES = 256 };

/* Adds up, by cause, the totals that the schema refuses. Without memory, some are left out. */
static void find_causes(struct counters *causes, const struct counters *totals,
                        const struct schema *schema)
{
    for (size_t i = 0; i < totals->length; i++) {
        char storage[CAUSE_BYTES];
        struct buffer cause = BUFFER_OVER(storage);
        entry_explain(totals->entries[i].key, schema, &cause);
        if (cause.length > 0 &&
            !counters_add(causes, buffer_text(&cause), totals->entries[i].amount))
            return;
    }
}

static void warn_of(const struct counters *causes)
{
    for (size_t i = 0; i < causes->length && i < MAX_CAUSES_SHOWN; i++)
        diag_warning("stored lines stop counting under this schema, %" PRIu64 " of them because %s",
                     causes->entries[i].amount.lines, causes->entries[i].key.data);
    if (causes->length > MAX_CAUSES_SHOWN)
        diag_warning("others stop counting too; `usagelog schema diff OLD NEW` lists every cause");
}

void uncounted_warn(const struct config *config)
{
    struct schema schema;
    struct tally tally;
    struct counters causes = {0};
    struct problem problem;

    if (!config_parse_schema(config, &schema, &problem))
        return;
    if (!tally_read(&tally, &config->settings, &schema, NULL, &problem))
        diag_info("the schema was not checked against all that is stored: %s", problem.text);
    for (const struct section *section = SLIST_FIRST(&tally.sections); section;
         section = SLIST_NEXT(section, link))
        find_causes(&causes, &section->figures.tables[TABLE_TOTALS], &schema);
    warn_of(&causes);
    counters_free(&causes);
    tally_free(&tally);
    schema_free(&schema);
}
