/*
 * The pool's side of `usagelog ping --url`, whose requests come through the public routes. They
 * store nothing, use up no limit and are in no counter. Anyone may send them, so they reveal no
 * more than the answer to a batch would.
 *
 * A POST of SITE_CHECK_BODY is answered with the header SITE_CHECK_HEADER. Its value is one of the
 * words below, and says what would happen to a new visitor's batch. An earlier release answers that
 * the batch is invalid.
 *
 * A GET with the cookie SITE_CHECK_COOKIE gets an empty 200 with that header. It imitates a
 * visitor's page or download. Without it, ping would get a 404 for having no log, and a cache or a
 * proxy may treat a 404 differently from a 200.
 */
#pragma once

#include "service/route.h"

#define SITE_CHECK_BODY "{\"events\":[],\"check\":true}"
#define SITE_CHECK_COOKIE "usagelog_check"
#define SITE_CHECK_HEADER "Usage-Check"

#define SITE_CHECK_OK "ok"
#define SITE_CHECK_NO_ROOT "root_missing"
#define SITE_CHECK_VOLUME_FULL "volume_full"
#define SITE_CHECK_NOT_WRITABLE "not_writable"
#define SITE_CHECK_STUCK "volume_stuck"
#define SITE_CHECK_LOCKED "batches_failing"
#define SITE_CHECK_NO_REDIS "redis_down"
#define SITE_CHECK_QUOTA_FULL "quota_full"
#define SITE_CHECK_LIMITED "newcomers_limited"

/* The route that answers the request if it is such a check, or else NULL. */
const struct route *site_check_find_route(const struct request *request);
