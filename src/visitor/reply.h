/* The answers on the visitor's routes. Each is built in the exchange's storage, and then sent. */
#pragma once

#include "service/route.h"
#include "visitor/page.h"

/* Each of these returns STEP_ANSWER. */
enum step visitor_reply_with_page(struct exchange *exchange, struct visitor_page page);
enum step visitor_reply_with_failure(struct exchange *exchange, enum visitor_failure failure);
enum step visitor_reply_with_styles(struct exchange *exchange);

/* With the exchange's log, which is open. */
enum step visitor_reply_with_log(struct exchange *exchange);

/* Sends the browser back to the page. `cookies` are whole headers. */
enum step visitor_reply_with_redirect(struct exchange *exchange, struct text cookies);

/* The `write` of every one of the routes. */
enum piece visitor_reply_write(struct service *service, struct exchange *exchange,
                               struct buffer *piece);
