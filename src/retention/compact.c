#include "retention/compact.h"

#include <errno.h>

#include "retention/summarise.h"
#include "store/rewrite.h"

static int shrink(struct rewrite *rewrite, const struct schema *schema,
                  struct compact_totals *totals)
{
    const struct log *log = &rewrite->log;
    struct stat draft;
    off_t covered = 0;

    int error = summarise(schema, log->fd, log->status.st_size, rewrite->draft, &covered);
    if (error || fstat(rewrite->draft, &draft) != 0)
        return error ? error : errno;
    if (draft.st_size >= covered) {
        totals->unshrinkable_logs++;
        return 0;
    }
    error = rewrite_commit(rewrite, covered);
    if (error)
        return error;
    totals->shrunk_logs++;
    totals->saved_bytes += (uint64_t)(covered - draft.st_size);
    return 0;
}

static bool is_over(const struct log *log, uint64_t over_bytes)
{
    return (uint64_t)log->status.st_size > over_bytes;
}

int compact_log(const struct root *root, struct log_place place, const struct schema *schema,
                uint64_t over_bytes, struct compact_totals *totals)
{
    struct log log;
    struct rewrite rewrite;

    log_init(&log, root, place);
    int error = log_open(&log, LOG_READ);
    log_close(&log);
    if (error || !is_over(&log, over_bytes))
        return error;
    error = rewrite_begin(&rewrite, root, place);
    if (!error && is_over(&rewrite.log, over_bytes))
        error = shrink(&rewrite, schema, totals);
    rewrite_end(&rewrite);
    return error;
}
