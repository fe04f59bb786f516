#include "report/page.h"

#define DATA_START_TAG "<script type=\"application/json\" id=\"report-data\">"

static const char frame[] = {
#include "report/page/page.html.inc"
};

static const char theme[] = {
#include "report/page/theme.js.inc"
};

/* Here and below, the files lie one after another, each ended by its NUL. */
// clang-format off
static const char styles[] = {
#include "report/page/base.css.inc"
#include "report/page/charts.css.inc"
#include "report/page/table.css.inc"
#include "report/page/graph/graph.css.inc"
};

/* Each module comes after those that it imports. */
static const char modules[] = {
#include "report/page/dom.js.inc"
#include "report/page/figures.js.inc"
#include "report/page/data.js.inc"
#include "report/page/charts.js.inc"
#include "report/page/table.js.inc"
#include "report/page/tablist.js.inc"
#include "report/page/graph/layout.js.inc"
#include "report/page/graph/shapes.js.inc"
#include "report/page/graph/viewport.js.inc"
#include "report/page/graph/graph.js.inc"
#include "report/page/graph/export.js.inc"
#include "report/page/tabs/panels.js.inc"
#include "report/page/tabs/overview.js.inc"
#include "report/page/tabs/views.js.inc"
#include "report/page/tabs/paths.js.inc"
#include "report/page/tabs/reports.js.inc"
#include "report/page/tabs/return.js.inc"
#include "report/page/tabs/events.js.inc"
#include "report/page/main.js.inc"
};
// clang-format on

/* Writes the frame up to a placeholder, and returns what follows that. */
static const char *write_frame_until(FILE *stream, const char *rest, const char *placeholder)
{
    const char *found = strstr(rest, placeholder);

    fwrite(rest, 1, (size_t)(found - rest), stream);
    return found + strlen(placeholder);
}

/*
 * A page opened from a file cannot import anything, so the modules become one by dropping their
 * imports. Hence top-level names must differ between files.
 */
static void write_source(FILE *stream, struct text source)
{
    while (source.length > 0) {
        if (text_skip(&source, TEXT("import ")))
            text_take(&source, ';');
        struct text line = text_take(&source, '\n');

        if (line.length > 0)
            fprintf(stream, "%.*s\n", TEXT_ARGS(line));
    }
}

static void write_element(FILE *stream, const char *start_tag, struct text files,
                          const char *end_tag)
{
    fprintf(stream, "%s\n", start_tag);
    while (files.length > 0)
        write_source(stream, text_take(&files, '\0'));
    fputs(end_tag, stream);
}

/* Without a '<', nothing in the data can end its element or start a comment. */
static void write_data(FILE *stream, const char *data)
{
    for (; *data; data++) {
        if (*data == '<')
            fputs("\\u003c", stream);
        else
            fputc(*data, stream);
    }
}

void page_write(FILE *stream, const char *data)
{
    const char *rest = write_frame_until(stream, frame, "<!-- theme -->");

    write_element(stream, "<script>", (struct text){theme, sizeof theme}, "</script>");
    rest = write_frame_until(stream, rest, "<!-- styles -->");
    write_element(stream, "<style>", (struct text){styles, sizeof styles}, "</style>");
    rest = write_frame_until(stream, rest, "<!-- data -->");
    fputs(DATA_START_TAG, stream);
    write_data(stream, data);
    fputs("</script>", stream);
    rest = write_frame_until(stream, rest, "<!-- scripts -->");
    write_element(stream, "<script type=\"module\">", (struct text){modules, sizeof modules},
                  "</script>");
    fputs(rest, stream);
}

struct text page_find_data(struct text page)
{
    const char *tag = memmem(page.data, page.length, DATA_START_TAG, strlen(DATA_START_TAG));

    if (!tag)
        return TEXT("");
    struct text rest = text_between(tag + strlen(DATA_START_TAG), page.data + page.length);
    return text_take(&rest, '<');
}

void page_rewrite(FILE *stream, struct text page, const char *data)
{
    struct text own = page_find_data(page);
    struct text before = text_between(page.data, own.data);
    struct text after = text_after(page, before.length + own.length);

    fwrite(before.data, 1, before.length, stream);
    write_data(stream, data);
    fwrite(after.data, 1, after.length, stream);
}
