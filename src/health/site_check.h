/*
 * The pool's side of `usagelog ping --url`, whose requests come through the public routes. They
 * store nothing, use no limit and are in no counter. They tell nobody more than a batch would.
 *
 * A POST of SITE_CHECK_BODY is answered with the header SITE_CHECK_HEADER: one of the words below,
 * for what would become of a new visitor's batch. An earlier pool takes it for an invalid batch.
 *
 * A GET with the cookie SITE_CHECK_COOKIE gets an empty 200 with that header. It stands for a
 * visitor's page or download, since a cache or a proxy may treat a 200 unlike the 404 that a
 * stranger gets.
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
