#include "history/visit_rows.h"

/* The combination of the next cell of the period's totals, or NULL after the last. */
static const struct event *next_combination(const struct visit_rows *rows)
{
    const struct row *totals = &rows->period->rows[PERIOD_TOTALS];

    return rows->next_cell < totals->length
               ? &rows->history->totals[totals->cells[rows->next_cell].column].event
               : NULL;
}

static bool take_combination(struct visit_rows *rows, struct visit_row *row)
{
    const struct event *event = next_combination(rows);
    uint32_t column = rows->period->rows[PERIOD_TOTALS].cells[rows->next_cell++].column;

    *row = (struct visit_row){event->type, event->values,
                              period_visits(rows->period, PERIOD_COMBINATION_VISITS, column)};
    return event->type->field_count > 0; /* with no fields, it would repeat the event's row */
}

static bool take_event(struct visit_rows *rows, struct visit_row *row)
{
    const struct event *next = next_combination(rows);
    uint32_t column = (uint32_t)rows->next_event++;

    *row = (struct visit_row){&rows->history->schema->events[column], NULL,
                              period_visits(rows->period, PERIOD_EVENT_VISITS, column)};
    return selection_has_event(&rows->history->request.selection, row->type) &&
           ((next && next->type == row->type) ||
            row_get(&rows->period->rows[PERIOD_EVENT_VISITS], column) > 0);
}

bool visit_rows_next(struct visit_rows *rows, struct visit_row *row)
{
    const struct schema *schema = rows->history->schema;
    bool found = !rows->has_begun && selection_has_all(&rows->history->request.selection);

    rows->has_begun = true;
    *row = (struct visit_row){.visits = rows->period->figures[PERIOD_VISITS]};
    while (!found) {
        const struct event *next = next_combination(rows);
        if (next && next->type < schema->events + rows->next_event)
            found = take_combination(rows, row);
        else if (rows->next_event < schema->event_count)
            found = take_event(rows, row);
        else
            return false;
    }
    return true;
}
