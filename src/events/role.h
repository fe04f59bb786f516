/*
 * The roles that a schema gives to its events, such as "this event says that a view was opened, and
 * this field of it names the view". The report's Views, Paths and Reports are made from them.
 */
#pragma once

#include "base/problem.h"
#include "events/schema.h"

/* These read the objects `report.views` and `report.loads` into a schema that has its events. */
MUST_CHECK bool role_read_views(struct schema *schema, struct json_t *views,
                                struct problem *problem);
MUST_CHECK bool role_read_loads(struct schema *schema, struct json_t *loads,
                                struct problem *problem);
