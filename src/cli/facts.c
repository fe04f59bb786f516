#include "cli/facts.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/diag.h"
#include "base/utf8.h"

enum { LABEL_COLUMNS = 26 };

bool facts_choose_format(struct facts *facts, const char *format)
{
    facts->json = text_equals_any_case(text_from(format), TEXT("json"));
    if (!format || facts->json || text_equals_any_case(text_from(format), TEXT("table")))
        return true;
    diag_error("--format: expected table or json");
    return false;
}

/* False if the fact is left out. */
static bool print_name(const struct facts *facts, const char *key, const char *label)
{
    if (facts->json)
        printf(",\n  \"%s\": ", key);
    else if (label)
        printf("\n%-*s ", LABEL_COLUMNS, label);
    return facts->json || label;
}

void facts_begin(const struct facts *facts, const struct settings *settings)
{
    if (facts->json)
        printf("{\n  \"mode\": \"%s\"", settings_mode_name(settings));
    else
        printf("%-*s %s", LABEL_COLUMNS, "Mode", settings_mode_name(settings));
    facts_text(facts, "root", "Root", settings->root);
}

void facts_number(const struct facts *facts, const char *key, const char *label, uint64_t number)
{
    if (print_name(facts, key, label))
        printf("%" PRIu64, number);
}

void facts_if_any(const struct facts *facts, const char *key, const char *label, uint64_t number)
{
    facts_number(facts, key, number > 0 ? label : NULL, number);
}

void facts_bytes(const struct facts *facts, const char *key, const char *label, uint64_t bytes)
{
    const char *prefix = "KMGTPE";
    double amount = (double)bytes / 1024;

    for (; amount >= 1024; prefix++)
        amount /= 1024;
    if (!print_name(facts, key, label))
        return;
    if (facts->json || bytes < 1024)
        printf("%" PRIu64 "%s", bytes, facts->json ? "" : " bytes");
    else
        printf("%.1f %ciB", amount, *prefix);
}

void facts_flag(const struct facts *facts, const char *key, const char *label, bool flag)
{
    static const char *const words[2][2] = {{"no", "yes"}, {"false", "true"}};

    if (print_name(facts, key, label))
        fputs(words[facts->json][flag], stdout);
}

void facts_quote(const char *text)
{
    putchar('"');
    for (struct text rest = text_from(text); rest.length > 0;) {
        uint32_t character;
        size_t length = utf8_decode(rest, &character);
        if (length == 0)
            putchar('?');
        else if (character < ' ' || character == '"' || character == '\\')
            printf("\\u%04" PRIx32, character);
        else
            fwrite(rest.data, 1, length, stdout);
        rest = text_after(rest, length > 0 ? length : 1);
    }
    putchar('"');
}

void facts_text(const struct facts *facts, const char *key, const char *label, const char *text)
{
    if (!print_name(facts, key, label))
        return;
    if (facts->json)
        facts_quote(text);
    else
        fputs(text, stdout);
}

void facts_end(const struct facts *facts)
{
    puts(facts->json ? "\n}" : "");
}
