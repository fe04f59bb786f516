#include "store/ledger_lines.h"

#include "events/entry.h"
#include "events/funnel_key.h"

const struct ledger_kind_form ledger_kinds[] = {
    [LEDGER_OF_ROOT] = {"usagelog-ledger", "ledger", "restore it from a backup"},
    [LEDGER_SNAPSHOT] = {"usagelog-snapshot", "snapshot", "make or copy it again"},
};

const char *const ledger_number_names[NUMBER_COUNT] = {
    "logs",
    "malformed_lines",
    "unfinished_lines",
    "sessions",
    "sessions_followed",
    "sessions_unordered",
    "sessions_active_1",
    "sessions_active_2",
    "sessions_active_3",
    "sessions_active_4",
    "sessions_active_5",
    "sessions_active_more",
    "sessions_followed_engagement",
    "sessions_compacted",
    "visitors",
    "visitors_returned",
    "visitors_unlinked",
};

static bool is_place(struct text text)
{
    return schema_is_value(text) || text_equals(text, TEXT(FIGURES_OUTSIDE));
}

static bool is_step(struct text text)
{
    return is_place(text_take(&text, ' ')) && is_place(text);
}

/*
 * Checks one member of an alias. Renaming may leave a combination's fields out of order, so
 * entry_is_combination would be too strict.
 */
static bool is_words(struct text text)
{
    do {
        struct text value = text_take(&text, ' ');
        if (!schema_is_name(text_take(&value, '=')) ||
            (value.length > 0 && !schema_is_value(value)))
            return false;
    } while (text.length > 0);
    return true;
}

const struct ledger_table_form ledger_tables[TABLE_COUNT] = {
    [TABLE_TOTALS] = {"total", entry_is_combination, 0, false},
    [TABLE_EVENTS] = {"event", schema_is_name, FIGURES_DATES, false},
    [TABLE_OVERLAPS] = {"overlap", entry_is_combination, FIGURES_DATES, true},
    [TABLE_ALIASES] = {"alias", is_words, FIGURES_DATES, true},
    [TABLE_LOG_FUNNELS] = {"funnel", funnel_is_step_key, FIGURES_DATES, false},
    [TABLE_REACH] = {"reach", schema_is_value, FIGURES_PATHS, true},
    [TABLE_STEPS] = {"step", is_step, FIGURES_PATHS, true},
    [TABLE_ENGAGEMENT] = {"engagement", schema_is_value, FIGURES_PATHS, true},
};

const struct ledger_timeline_form ledger_timelines[TIMELINE_COUNT] = {
    [TIMELINE_VISITORS] = {"day_visitors", VISITORS_COLUMN_COUNT},
    [TIMELINE_VISITS] = {"day_visits", VISITS_COLUMN_COUNT},
    [TIMELINE_TOTALS] = {"day_totals", 0},
    [TIMELINE_COMBINATION_VISITS] = {"day_combinations", 0},
    [TIMELINE_EVENT_VISITS] = {"day_events", 0},
    [TIMELINE_OVERLAPS] = {"day_overlaps", 0},
    [TIMELINE_FUNNELS] = {"day_steps", RULES_MAX_FUNNELS *FUNNEL_MAX_STEPS},
    [TIMELINE_LOG_FUNNELS] = {"day_funnels", 0},
    [TIMELINE_RETURNED] = {"cohort_active", FIGURES_COHORT_WEEKS},
    [TIMELINE_RETURNED_ENGAGED] = {"cohort_engaged", FIGURES_COHORT_WEEKS},
};
