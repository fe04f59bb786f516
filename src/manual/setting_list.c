#include "manual/setting_list.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/help.h"
#include "config/setting_table.h"

enum { COMMENT_BYTES = 1024 };

/* Where the example departs from the defaults, to suit a public site. */
static const struct {
    const char *name, *value;
} hosted_values[] = {
    {"SERVER_MODE", "true"},
    {"USAGE_SKIP_UNKNOWN", "true"},
    {"USAGE_IGNORE_BOTS", "true"},
    {"USAGE_MAX_NEW_LOGS_PER_ADDRESS", "10"},
};

static void print_assignment(const struct setting *setting)
{
    for (size_t i = 0; i < COUNT_OF(hosted_values); i++) {
        if (strcmp(setting->name, hosted_values[i].name) == 0) {
            printf("%s=%s\n", setting->name, hosted_values[i].value);
            return;
        }
    }
    printf("#%s=%s\n", setting->name, setting->default_value ? setting->default_value : "");
}

void setting_list_print_env_file(void)
{
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &setting_table[i];
        char comment[COMMENT_BYTES];

        snprintf(comment, sizeof comment, "%s Default: %s.%s", setting->help,
                 setting_default(setting),
                 setting->needs_restart ? " " SETTING_LIST_RESTART_NOTE : "");
        putchar('\n');
        help_print_comment(comment);
        print_assignment(setting);
    }
}

/* Words such as URLs and paths are set as code, so that Markdown makes nothing else of them. */
static void print_cell(const char *text)
{
    for (struct text rest = text_from(text); rest.length > 0;) {
        struct text word = text_take(&rest, ' ');
        int ending = word.length > 0 && strchr(".,", word.data[word.length - 1]) ? 1 : 0;
        int length = (int)word.length - ending;
        bool is_code = memchr(word.data, '/', word.length) || memchr(word.data, '_', word.length);
        const char *quote = is_code ? "`" : "";

        printf(" %s%.*s%s%.*s", quote, length, word.data, quote, ending, word.data + length);
    }
}

void setting_list_print_markdown(void)
{
    printf("| Name | Default | Meaning |\n|---|---|---|\n");
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &setting_table[i];

        printf("| `%s` |", setting->name);
        if (setting->default_value)
            printf(" `%s`", setting->default_value);
        else
            print_cell(setting_default(setting));
        printf(" |");
        print_cell(setting->help);
        printf("%s |\n", setting->needs_restart ? " " SETTING_LIST_RESTART_NOTE : "");
    }
}
