/*
 * One export: count the log, send the totals, and check the answer. A failed export is not sent
 * again, since the next one has newer totals. A 200 with a web page, such as a login form, is a
 * failure. If the endpoint rejects some points with partialSuccess, the result is PUSH_PARTIAL.
 *
 * After a refusal with Retry-After, a local pool sends nothing to that endpoint for that long, even
 * when it stops. If it is told to stop during a push, that push is its last one.
 */
#pragma once

#include "config/settings.h"
#include "events/schema.h"
#include "export/collection.h"
#include "export/subprocess.h"

/* Ample for a distant endpoint, and well inside the exporter's period. */
enum { PUSH_TIMEOUT_MS = 10 * 1000 };

/* From the best to the worst. With any but the first, the problem says more. */
enum push_result {
    PUSH_COMPLETE,
    PUSH_REMARKED, /* the endpoint took every point, and sent a message */
    PUSH_PARTIAL,  /* the log could not be read, or the endpoint rejected some points */
    PUSH_FAILED,
};

/*
 * Makes the payload from the log as it is now, and writes no file. The caller frees the payload,
 * which is NULL after PUSH_FAILED.
 */
MUST_CHECK enum push_result push_prepare(char **payload, const struct settings *settings,
                                         const struct schema *schema, const char *machine_id,
                                         struct problem *problem);

/*
 * The collection is one that consent_read has just given. `wait_seconds` gets the time for which
 * the endpoint asks to be left alone, which is 0 unless the push failed.
 */
MUST_CHECK enum push_result push_send(const struct collection *collection,
                                      const struct settings *settings, const struct schema *schema,
                                      struct time_limit *time_limit, int64_t *wait_seconds,
                                      struct problem *problem);
