/*
 * The page on which a visitor sees, erases and stops their own log. Its words are in page.html.
 * Every address in it is relative, so that it works behind a proxy that strips a prefix.
 */
#pragma once

#include <stdio.h>
#include <time.h>

#include "config/settings.h"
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
    bool is_below_me; /* its address starts with `me/`, and is not `me` itself */
    const struct settings *settings;
    const struct schema *schema;
    const struct overview *overview;
    time_t now;
    enum visitor_treatment treatment;
    bool has_stopped;
    bool has_days;           /* in a cookie of this browser */
    struct text just_erased; /* empty, or what me.c's confirm_erasure says has been erased */
};

/* What the visitor asked for. */
enum visitor_action {
    VISITOR_SEE,
    VISITOR_DOWNLOAD,
    VISITOR_ERASE,
    VISITOR_STOP,
    VISITOR_RESUME,
};

/* Why it did not happen. */
enum visitor_failure {
    VISITOR_NO_LOG,
    VISITOR_OTHER_ORIGIN,
    VISITOR_WRONG_METHOD,
    VISITOR_TRY_AGAIN,
};

void visitor_page_write(FILE *out, const struct visitor_page *page);

/* A short page that says what did not happen, and why. */
void visitor_page_write_failure(FILE *out, enum visitor_action action, enum visitor_failure failure,
                                bool is_below_me);

/*
 * Every page holds these styles, and also links to them as `me/style.css`. The link is for a site
 * behind a proxy whose Content-Security-Policy forbids styles within a page.
 */
void visitor_page_write_styles(FILE *out);
