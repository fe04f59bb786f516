#include "report/sessions.h"

#include "base/json_build.h"
#include "report/json.h"

// clang-format off
static json_t *describe_groups(const struct sessions *sessions)
{
    json_t *rows = json_array();

    for (size_t i = 0; i < SESSIONS_DAY_GROUPS; i++) {
        const struct sessions_group *group = &sessions->groups[i];

        rows = json_build_append(rows, json_pack("{si so so}",
            "from", group->first_day,
            "to", group->last_day > 0 ? json_integer(group->last_day) : json_null(),
            "sessions", report_count_or_withheld(group->sessions)));
    }
    return rows;
}

static json_t *describe_reach(const struct sessions *sessions)
{
    json_t *rows = json_array();

    for (size_t i = 0; i < sessions->view_count; i++)
        rows = json_build_append(rows, json_pack("{ss so so}",
            "view", sessions->reach[i].view.data,
            "sessions", report_count_or_withheld(sessions->reach[i].opened),
            "engaged", report_count_or_withheld(sessions->reach[i].engaged)));
    return rows;
}

static json_t *describe_steps(const struct sessions *sessions)
{
    json_t *rows = json_array();

    for (size_t i = 0; i < sessions->step_count; i++)
        rows = json_build_append(rows, json_pack("{ss ss so}",
            "from", sessions->steps[i].from.data,
            "to", sessions->steps[i].to.data,
            "count", report_count_or_withheld(sessions->steps[i].count)));
    return rows;
}

json_t *report_describe_sessions(const struct sessions *sessions, bool with_reach)
{
    return json_pack("{so so so so so so so}",
        "total", report_count(sessions->total),
        "unordered", report_count(sessions->unordered),
        "unfollowed", report_count(sessions->unfollowed),
        "unfollowed_engagement", report_count(sessions->unfollowed_engagement),
        "active_days", describe_groups(sessions),
        "reach", sessions->reach && with_reach ? describe_reach(sessions) : json_null(),
        "steps", describe_steps(sessions));
}
// clang-format on
