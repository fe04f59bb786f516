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

static int erase_locked(struct log *log, const struct creation_lock *lock, const struct log_id *id,
                        enum erase_requester requester)
{
    time_t now = time(NULL);
    bool had_log = log->fd >= 0;

    int error = tombstones_add(lock, id, tombstone_for(requester, had_log, now), now);
    /*
     * A full disk must not keep anyone from erasing. The tombstone is not needed then, since no new
     * log can be made either.
     */
    if (error && !file_is_out_of_room(error))
        return error;
    error = taken_erase(log->root, &log->place); /* with no log, there may still be a note */
    if (error && error != ENOENT)
        return error;
    return had_log ? 0 : LOG_MISSING;
}

/* It holds neither lock while it waits for the other, so newcomers never wait for this log. */
static int try_to_erase(struct log *log, const struct log_id *id, enum erase_requester requester)
{
    struct creation_lock lock;

    int error = creation_lock_try(&lock, log->root);
    if (error)
        return error == EWOULDBLOCK ? LOG_BUSY : error;
    error = log_try_open(log, LOG_WRITE);
    if (!error) {
        error = log_try_lock(log);
        if (error == LOG_MISSING) /* compact may have replaced it */
            error = LOG_BUSY;
    }
    if (!error || error == LOG_MISSING)
        error = erase_locked(log, &lock, id, requester);
    log_close(log);
    creation_lock_release(&lock);
    return error;
}

int erase_log(const struct root *root, const struct log_id *id, enum erase_requester requester)
{
    int64_t deadline_ms = clock_now_ms() + TIMEOUT_MS;
    struct log log;
    int error;

    log_init(&log, root, log_place_of(id));
    while ((error = try_to_erase(&log, id, requester)) == LOG_BUSY && clock_now_ms() < deadline_ms)
        clock_sleep_ms(1);
    return error ? error : file_sync_directory(root->fd);
}
