#include "retention/compact.h"

#include <errno.h>

#include "retention/summarise.h"
#include "store/rewrite.h"

static struct compact_outcome outcome_of(enum log_result result, int error)
{
    if (result == LOG_FAILED)
        return (struct compact_outcome){.result = COMPACT_FAILED, .error = error};
    return (struct compact_outcome){.result =
                                        result == LOG_BUSY ? COMPACT_BUSY : COMPACT_NOT_NEEDED};
}

static struct compact_outcome shrink(struct rewrite *rewrite, const struct schema *schema)
{
    const struct log *log = &rewrite->log;
    struct stat draft;
    off_t covered = 0;
    int error = summarise(schema, log->fd, log->status.st_size, rewrite->draft, &covered);

    if (error || fstat(rewrite->draft, &draft) != 0)
        return outcome_of(LOG_FAILED, error ? error : errno);
    if (draft.st_size >= covered)
        return (struct compact_outcome){.result = COMPACT_NO_GAIN};
    enum log_result result = rewrite_commit(rewrite, covered);
    if (result != LOG_OK)
        return outcome_of(result, log->error);
    return (struct compact_outcome){.result = COMPACT_SHRUNK,
                                    .saved_bytes = (uint64_t)(covered - draft.st_size)};
}

static bool is_over(const struct log *log, uint64_t over_bytes)
{
    return (uint64_t)log->status.st_size > over_bytes;
}

struct compact_outcome compact_log(const struct root *root, struct log_place place,
                                   const struct schema *schema, uint64_t over_bytes)
{
    struct log log;
    struct rewrite rewrite;

    log_init(&log, root, place);
    enum log_result result = log_open(&log, LOG_READ);
    log_close(&log);
    if (result != LOG_OK || !is_over(&log, over_bytes))
        return outcome_of(result, log.error);

    result = rewrite_begin(&rewrite, root, place);
    struct compact_outcome outcome = result == LOG_OK && is_over(&rewrite.log, over_bytes)
                                         ? shrink(&rewrite, schema)
                                         : outcome_of(result, rewrite.log.error);
    rewrite_end(&rewrite);
    return outcome;
}
