/*
 * The routes under `me`: the visitor's page, the download, erasing, stopping and resuming. The log
 * is always the one that the request's verified cookie names. All disk work is done in jobs.
 */
#pragma once

#include "service/route.h"

#define ME_PATH "api/event-log/me"

enum step me_read_log(struct service *service, struct exchange *exchange);
enum step me_make_page(struct service *service, struct exchange *exchange);

enum step me_open_log(struct service *service, struct exchange *exchange);
enum step me_begin_download(struct service *service, struct exchange *exchange);

enum step me_erase(struct service *service, struct exchange *exchange);
enum step me_confirm_erasure(struct service *service, struct exchange *exchange);

enum step me_stop(struct service *service, struct exchange *exchange);
enum step me_resume(struct service *service, struct exchange *exchange);

enum step me_send_styles(struct service *service, struct exchange *exchange);

/* In place of any of them, for a method that the route does not take. */
enum step me_refuse_method(struct service *service, struct exchange *exchange);
