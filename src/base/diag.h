/*
 * Diagnostics on standard error. Each is one line in one write, so that processes do not
 * interleave, and control characters in it become '?'. Never pass a key, a log's ID or anything
 * from a request.
 */
#pragma once

#include "base/macros.h"

void diag_info(const char *format, ...) PRINTF_LIKE(1, 2);
void diag_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void diag_error(const char *format, ...) PRINTF_LIKE(1, 2);
