#include "model/model.h"

static bool fits(int asked, int actual)
{
    return asked == MODEL_ANY || asked == actual;
}

static int value_today(const struct model *model, struct model_kind kind)
{
    bool is_merged = model->edits & EDIT_MERGE_C && kind.type <= ENGAGED && kind.value == VALUE_C;

    return is_merged ? VALUE_A : kind.value;
}

static bool matches(const struct model *model, const struct model_event *event, struct days days,
                    struct model_kind kind)
{
    return event->day >= days.from && event->day <= days.to && fits(kind.type, event->kind.type) &&
           fits(kind.value, value_today(model, event->kind)) &&
           fits(kind.is_large, event->kind.is_large);
}

uint64_t model_events(const struct model *model, struct days days, struct model_kind kind)
{
    uint64_t count = 0;

    for (size_t i = 0; i < model->event_count; i++)
        count += matches(model, &model->events[i], days, kind);
    return count;
}

uint64_t model_visits(const struct model *model, struct days days, struct model_kind kind)
{
    bool is_counted[MODEL_MAX_EVENTS] = {0};
    uint64_t count = 0;

    for (size_t i = 0; i < model->event_count; i++) {
        if (!matches(model, &model->events[i], days, kind))
            continue;
        count += !is_counted[model->events[i].visit];
        is_counted[model->events[i].visit] = true;
    }
    return count;
}

uint64_t model_visitors(const struct model *model, struct days days, struct model_kind kind)
{
    uint64_t visitors = 0;

    for (size_t i = 0; i < model->event_count; i++)
        if (matches(model, &model->events[i], days, kind))
            visitors |= UINT64_C(1) << model->events[i].visitor;
    return visitors;
}

uint64_t model_newcomers(const struct model *model, struct days days)
{
    return model_visitors(model, days, MODEL_OF_TYPE(MODEL_ANY)) &
           ~model_visitors(model, (struct days){0, days.from - 1}, MODEL_OF_TYPE(MODEL_ANY));
}

uint64_t model_returned(const struct model *model)
{
    int first_days[MODEL_MAX_VISITORS] = {0};
    uint64_t returned = 0;

    for (size_t i = 0; i < model->event_count; i++) {
        const struct model_event *event = &model->events[i];
        if (first_days[event->visitor] == 0)
            first_days[event->visitor] = event->day;
        if (event->day != first_days[event->visitor])
            returned |= UINT64_C(1) << event->visitor;
    }
    return (uint64_t)__builtin_popcountll(returned);
}

static bool passes(enum model_funnel funnel, int step, int type, int value)
{
    if (funnel == FUNNEL_OF_FAILED)
        return step == 0 ? type == FAILED : type == LOADED && value != VALUE_C;
    if (funnel == FUNNEL_ADDED)
        return type == LOADED;
    if (step == 0)
        return type == OPENED && value == (funnel == FUNNEL_OF_A ? VALUE_A : VALUE_B);
    return type == (step == 1 ? LOADED : ENGAGED);
}

uint64_t model_funnel(const struct model *model, struct days days, enum model_funnel funnel,
                      int step)
{
    unsigned char passed[MODEL_MAX_EVENTS] = {0};
    uint64_t count = 0;

    for (size_t i = 0; i < model->event_count; i++) {
        const struct model_event *event = &model->events[i];
        unsigned char *next = &passed[event->visit];
        if (matches(model, event, days, MODEL_OF_TYPE(MODEL_ANY)) && *next <= step &&
            passes(funnel, *next, event->kind.type, value_today(model, event->kind)))
            count += (*next)++ == step;
    }
    return count;
}

uint64_t model_steps(const struct model *model, int from, int to)
{
    bool is_at_from[MODEL_MAX_EVENTS] = {0};
    uint64_t count = 0;

    for (size_t i = 0; i < model->event_count; i++) {
        const struct model_event *event = &model->events[i];
        if (event->kind.type != OPENED)
            continue;
        count += is_at_from[event->visit] && value_today(model, event->kind) == to;
        is_at_from[event->visit] = value_today(model, event->kind) == from;
    }
    return count;
}

struct model_day model_sum(const struct model *model, struct days days)
{
    struct model_day sum = {0};

    for (int day = days.from; day <= days.to; day++) {
        if (day < MODEL_ALL_DAYS.from || day > MODEL_ALL_DAYS.to)
            continue;
        const struct model_day *one = &model->days[day - MODEL_FIRST_DAY];
        sum.cut_visits += one->cut_visits;
        sum.refused_batches += one->refused_batches;
        sum.gaps |= one->gaps;
    }
    return sum;
}

bool model_has_merged_day(const struct model *model, struct days days)
{
    for (size_t i = 0; i < model->event_count; i++) {
        const struct model_event *event = &model->events[i];
        if (matches(model, event, days, MODEL_OF_TYPE(MODEL_ANY)) &&
            value_today(model, event->kind) != event->kind.value &&
            model->days[event->day - MODEL_FIRST_DAY].gaps & GAP_UNMERGED)
            return true;
    }
    return false;
}
