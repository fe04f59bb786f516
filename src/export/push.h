/*
 * One export: count the log, send the totals, and judge the answer. Nothing is ever sent twice.
 * A 200 with a web page, such as a login form, is a failure. Points that the endpoint rejects with
 * partialSuccess get a warning, as a failure does. After a refusal with Retry-After, a pool sends
 * nothing to that endpoint for so long, even at its stop. A push that is under way at a stop serves
 * as the last.
 */
#pragma once

#include "config/settings.h"
#include "events/schema.h"
#include "export/collection.h"
#include "export/subprocess.h"

/* Ample for a distant endpoint, and well inside the exporter's period. */
enum { PUSH_PATIENCE_MS = 10 * 1000 };

/* From the best to the worst. With any but the first, the problem says more. */
enum push_result {
    PUSH_COMPLETE,
    PUSH_REMARKED, /* the endpoint took every point, and sent a message */
    PUSH_PARTIAL,  /* the log could not be read, or the endpoint rejected some points */
    PUSH_FAILED,
};

/* Gives the payload of this moment, to free, unless it fails. It writes nothing. */
MUST_CHECK enum push_result push_prepare(char **payload, const struct settings *settings,
                                         const struct schema *schema, const char *machine_id,
                                         struct problem *problem);

/*
 * The collection is one that consent_read has just given. `wait_seconds` gets the time for which
 * the endpoint asks to be left alone, which is 0 unless the push failed.
 */
MUST_CHECK enum push_result push_send(const struct collection *collection,
                                      const struct settings *settings, const struct schema *schema,
                                      struct patience *patience, int64_t *wait_seconds,
                                      struct problem *problem);
