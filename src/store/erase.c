#include "store/erase.h"

#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "store/taken.h"
#include "store/tombstones.h"

enum {
    TIMEOUT_MS = 5000, /* a visitor's own synced batches may keep the log locked for a while */
    LATE_SECONDS = 60, /* a browser gives up on a request after 30, and the pool after 10 */
};

/*
 * Anyone can ask to erase an ID that has no log, as often as they like. Such a tombstone ends
 * sooner, so it is the first to be dropped when the file is full.
 */
static struct tombstone tombstone_for(enum erase_requester requester, bool had_log, time_t now)
{
    return (struct tombstone){
        .late_until = requester == ERASE_FOR_VISITOR ? now + LATE_SECONDS : 0,
        .until = now + (had_log ? TOMBSTONE_MAX_SECONDS : 2 * LATE_SECONDS),
    };
}

static enum log_result erase_locked(struct log *log, const struct creation_lock *lock,
                                    const struct log_id *id, enum erase_requester requester)
{
    time_t now = time(NULL);
    bool had_log = log->fd >= 0;

    log->error = tombstones_add(lock, id, tombstone_for(requester, had_log, now), now);
    /*
     * A full disk must not keep anyone from erasing. The tombstone is not needed then, since no new
     * log can be made either.
     */
    if (log->error && !file_is_out_of_room(log->error))
        return LOG_FAILED;
    log->error = taken_erase(log->root, &log->place); /* with no log, there may still be a note */
    if (log->error && log->error != ENOENT)
        return LOG_FAILED;
    return had_log ? LOG_OK : LOG_MISSING;
}

/* It holds neither lock while it waits for the other, so newcomers never wait for this log. */
static enum log_result try_to_erase(struct log *log, const struct log_id *id,
                                    enum erase_requester requester)
{
    struct creation_lock lock;

    log->error = creation_lock_try(&lock, log->root);
    if (log->error)
        return log->error == EWOULDBLOCK ? LOG_BUSY : LOG_FAILED;
    enum log_result result = log_try_open(log, LOG_WRITE);
    if (result == LOG_OK) {
        result = log_try_lock(log);
        if (result == LOG_MISSING) /* compact may have replaced it */
            result = LOG_BUSY;
    }
    if (result == LOG_OK || result == LOG_MISSING)
        result = erase_locked(log, &lock, id, requester);
    log_close(log);
    creation_lock_release(&lock);
    return result;
}

enum log_result erase_log(const struct root *root, const struct log_id *id,
                          enum erase_requester requester, int *error)
{
    int64_t deadline_ms = clock_now_ms() + TIMEOUT_MS;
    enum log_result result;
    struct log log;

    log_init(&log, root, log_place_of(id));
    while ((result = try_to_erase(&log, id, requester)) == LOG_BUSY && clock_now_ms() < deadline_ms)
        clock_sleep_ms(1);
    if (result == LOG_OK) {
        log.error = file_sync_directory(root->fd);
        result = log.error ? LOG_FAILED : LOG_OK;
    }
    *error = result == LOG_FAILED ? log.error : 0;
    return result;
}
