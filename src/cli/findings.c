#include "cli/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/json_build.h"

static struct finding *make_room(struct findings *findings)
{
    findings->count += findings->count < FINDINGS_MAX;
    return &findings->list[findings->count - 1];
}

struct problem *findings_add(struct findings *findings, const char *name, const char *remedy, ...)
{
    struct finding *finding = make_room(findings);
    va_list arguments;

    *finding = (struct finding){.name = name};
    va_start(arguments, remedy);
    vsnprintf(finding->remedy.text, sizeof finding->remedy.text, remedy, arguments);
    va_end(arguments);
    return &finding->what;
}

static bool is_among(const struct finding *list, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(list[i].name, name) == 0)
            return true;
    return false;
}

void findings_merge(struct findings *findings, const struct findings *more)
{
    size_t own_count = findings->count;

    for (size_t i = 0; i < more->count; i++)
        if (!is_among(findings->list, own_count, more->list[i].name))
            *make_room(findings) = more->list[i];
}

static json_t *describe(const struct findings *findings)
{
    json_t *list = json_array();

    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        list =
            json_build_append(list, json_pack("{ss so so}", "name", finding->name, "problem",
                                              key_values_make_string(finding->what.text), "remedy",
                                              key_values_make_string(finding->remedy.text)));
    }
    return list;
}

void findings_print(const struct findings *findings, struct key_values *values)
{
    if (values->is_json) {
        key_values_json(values, "problems", describe(findings));
        return;
    }
    if (findings->count == 0)
        puts("\nNo problems.");
    for (size_t i = 0; i < findings->count; i++)
        printf("\nProblem: %s.\n  %s\n", findings->list[i].what.text,
               findings->list[i].remedy.text);
}
