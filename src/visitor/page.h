/* The page on which a visitor sees, erases and stops their own log. Its words are in page.html. */
#pragma once

#include <stdio.h>

#include "events/schema.h"
#include "visitor/overview.h"

/* What the site does with this browser's batches, apart from the visitor's own choice. */
enum visitor_treatment {
    VISITOR_RECORDED,
    VISITOR_SITE_DISABLED,
    VISITOR_ASKS_PRIVACY,
    VISITOR_IS_BOT,
};

struct visitor_page {
    const struct schema *schema;
    const struct overview *overview;
    enum visitor_treatment treatment;
    bool has_stopped;
    bool has_log;
    bool cookie_has_days;
};

enum visitor_notice {
    VISITOR_NO_LOG,
    VISITOR_OTHER_ORIGIN,
    VISITOR_TRY_AGAIN,
};

/* Its links are relative to `me`. */
void visitor_page_write(FILE *out, const struct visitor_page *page);

/* A short page that says why a request did nothing, with a link to `page_path`. */
void visitor_page_write_notice(FILE *out, enum visitor_notice notice, const char *page_path);
