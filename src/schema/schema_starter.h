/* The schema that a new app starts from: views, a feature, a number and a funnel. */
#pragma once

#include <stdio.h>

/* `service` must pass schema_is_service. */
void schema_starter_print(FILE *out, const char *service);
