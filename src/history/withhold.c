#include "history/withhold.h"

#include <stdlib.h>

static bool is_rare(uint64_t sessions, uint64_t min_sessions)
{
    return sessions > 0 && sessions < min_sessions;
}

bool withhold_reach(uint64_t reach, uint64_t sessions, uint64_t min_sessions)
{
    return is_rare(reach, min_sessions) || (reach > 0 && is_rare(sessions - reach, min_sessions));
}

/*
 * If any group is rare, all up to the smallest common one are withheld, zeros and ties included.
 * The rule looks only at sizes, so even a reader who knows it cannot tell which group has which.
 */
bool withhold_group(const uint64_t *groups, size_t count, size_t index, uint64_t min_sessions)
{
    uint64_t smallest_common = UINT64_MAX;
    bool any_rare = false;

    for (size_t i = 0; i < count; i++) {
        any_rare |= is_rare(groups[i], min_sessions);
        if (groups[i] >= min_sessions && groups[i] < smallest_common)
            smallest_common = groups[i];
    }
    return any_rare && groups[index] <= smallest_common;
}

/*
 * Steps are the cells of a table whose margins are known: the steps out of a view add up to its
 * opens, and so do the steps into it. Take each margin as a node, and each step as an edge between
 * its row and its column. Adding and subtracting margins, less the steps that are shown, gives the
 * hidden steps that cross the boundary of a set of nodes. So a rare step is covered when hidden
 * common steps join its margins to each other and to those of the other rare steps.
 *
 * Those are chosen as a minimum spanning forest, less the branches that lead to no rare step.
 */
struct margin {
    struct margin *parent; /* for union-find; NULL at a root */
    size_t covers;         /* the forest's edges here */
    bool exposed;          /* a rare step is part of this margin */
};

struct cover {
    struct step *step; /* NULL once pruned */
    struct margin *row, *column;
};

struct table {
    struct step *steps; /* the cheapest to hide come first */
    size_t step_count;
    uint64_t min_sessions;
    struct margin *rows, *columns;
    struct cover *forest;
    size_t forest_size;
};

static int by_views(const void *first, const void *second)
{
    const struct step *a = first, *b = second;

    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    return (a->to > b->to) - (a->to < b->to);
}

/* Steps that are omitted anyway, then the least taken. */
static int cheapest_first(const void *first, const void *second)
{
    const struct step *a = first, *b = second;

    if (a->verdict != b->verdict)
        return a->verdict == STEP_OMITTED ? -1 : 1;
    if (a->transitions != b->transitions)
        return a->transitions < b->transitions ? -1 : 1;
    return by_views(a, b);
}

static struct cover cover_of(const struct table *table, struct step *step)
{
    return (struct cover){step, &table->rows[step->from], &table->columns[step->to]};
}

/*
 * Whether hiding this step helps to hide a rare one. A step from a view to itself does not, since a
 * reader can often work it out as the view's openings less its reach.
 */
static bool can_cover(const struct table *table, const struct step *step)
{
    return step->sessions >= table->min_sessions && step->from != step->to;
}

static void omit_rare_steps(struct table *table, size_t outside)
{
    for (size_t i = 0; i < table->step_count; i++) {
        struct step *step = &table->steps[i];
        bool between_views = step->from != step->to && step->from != outside && step->to != outside;

        step->verdict =
            between_views && step->sessions >= table->min_sessions ? STEP_SHOWN : STEP_OMITTED;
        if (is_rare(step->sessions, table->min_sessions))
            table->rows[step->from].exposed = table->columns[step->to].exposed = true;
    }
}

static struct margin *root_of(struct margin *margin)
{
    while (margin->parent && margin->parent->parent)
        margin = margin->parent = margin->parent->parent;
    return margin->parent ? margin->parent : margin;
}

static void grow_forest(struct table *table)
{
    for (size_t i = 0; i < table->step_count; i++) {
        struct cover cover = cover_of(table, &table->steps[i]);

        if (!can_cover(table, cover.step) || root_of(cover.row) == root_of(cover.column))
            continue;
        root_of(cover.row)->parent = root_of(cover.column);
        cover.row->covers++;
        cover.column->covers++;
        table->forest[table->forest_size++] = cover;
    }
}

static bool is_idle_leaf(const struct margin *margin)
{
    return margin->covers == 1 && !margin->exposed;
}

/* False if there was nothing left to prune. */
static bool prune_forest(struct table *table)
{
    bool pruned = false;

    for (size_t i = 0; i < table->forest_size; i++) {
        struct cover *cover = &table->forest[i];

        if (cover->step && (is_idle_leaf(cover->row) || is_idle_leaf(cover->column))) {
            cover->row->covers--;
            cover->column->covers--;
            cover->step = NULL;
            pruned = true;
        }
    }
    return pruned;
}

static void hide(struct step *step)
{
    if (step->verdict == STEP_SHOWN)
        step->verdict = STEP_WITHHELD;
}

static bool is_bare(const struct margin *margin)
{
    return margin->exposed && margin->covers == 0;
}

/*
 * A margin that has a rare step may have no edge of the forest. One of its common steps is hidden
 * all the same, or its rare steps could be found by subtraction.
 */
static void cover_bare_margins(struct table *table)
{
    for (size_t i = 0; i < table->step_count; i++) {
        struct cover cover = cover_of(table, &table->steps[i]);

        if (can_cover(table, cover.step) && (is_bare(cover.row) || is_bare(cover.column))) {
            hide(cover.step);
            cover.row->covers++;
            cover.column->covers++;
        }
    }
}

static void judge_steps(struct table *table, size_t outside)
{
    omit_rare_steps(table, outside);
    qsort(table->steps, table->step_count, sizeof *table->steps, cheapest_first);
    grow_forest(table);
    while (prune_forest(table))
        continue;
    for (size_t i = 0; i < table->forest_size; i++) {
        if (table->forest[i].step)
            hide(table->forest[i].step);
    }
    cover_bare_margins(table);
    qsort(table->steps, table->step_count, sizeof *table->steps, by_views);
}

bool withhold_steps(struct step *steps, size_t count, size_t view_count, uint64_t min_sessions)
{
    size_t side = view_count + 1;
    struct margin *margins = calloc(2 * side, sizeof *margins);
    struct cover *forest = calloc(2 * side, sizeof *forest);
    bool allocated = margins && forest;

    if (allocated) {
        struct table table = {steps, count, min_sessions, margins, margins + side, forest, 0};

        judge_steps(&table, view_count);
    }
    free(margins);
    free(forest);
    return allocated;
}
