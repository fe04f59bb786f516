/* The paths that the pool serves, and what each does. */
#pragma once

#include "service/route.h"

extern const struct route routes_table[];

/* Never NULL: an unknown path and a wrong method have routes too, which refuse them. */
const struct route *routes_find(const struct route *table, const struct request *request,
                                const struct settings *settings);
