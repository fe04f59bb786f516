/* The report's `sessions`, in the form of report/data.h. */
#pragma once

#include <jansson.h>

#include "history/sessions.h"

/* A new reference, or NULL if memory ran out. */
MUST_CHECK json_t *report_describe_sessions(const struct sessions *sessions, bool with_reach);
