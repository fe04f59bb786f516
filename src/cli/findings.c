#include "cli/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "cli/facts.h"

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

static void print_as_json(const struct finding *finding, bool is_first)
{
    printf("%s\n    {\"name\": ", is_first ? "" : ",");
    facts_quote(finding->name);
    printf(", \"problem\": ");
    facts_quote(finding->what.text);
    printf(", \"remedy\": ");
    facts_quote(finding->remedy.text);
    putchar('}');
}

void findings_print(const struct findings *findings, bool as_json)
{
    if (as_json)
        printf(",\n  \"problems\": [");
    else if (findings->count == 0)
        printf("\n\nNo problems.");
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if (as_json)
            print_as_json(finding, i == 0);
        else
            printf("\n\nProblem: %s.\n  %s", finding->what.text, finding->remedy.text);
    }
    if (as_json)
        printf("%s]", findings->count > 0 ? "\n  " : "");
}
