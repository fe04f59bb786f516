#include "report/page.h"

#define DATA_START_TAG "<script type=\"application/json\" id=\"report-data\">"

/* What bundle.awk made of the files in page/. Its element for the data is empty. */
static const char bundle[] = {
#include "report/bundle.html.inc"
};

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
    page_rewrite(stream, (struct text){bundle, sizeof bundle - 1}, data);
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
