#include "store/refused.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"

#define FILE_NAME ".refused"
#define MAX_BATCHES UINT64_C(99999999999)

enum {
    RECORD_BYTES = sizeof "2026-03-02 00000000 00000000017\n" - 1,
    MAX_RECORDS = DATE_LAST + 1 - DATE_FIRST, /* one for each day, where nothing ever reclaims */
    OPEN_ROUND = 0,
    LOCK_TIMEOUT_MS = 2000,
};

struct record {
    off_t offset;
    int day; /* DATE_NONE if it is free, or damaged */
    uint64_t round, batches;
};

/* Returns the locked file, or -1 and errno. */
static int open_locked(const struct root *root, int flags)
{
    int fd = flags & O_CREAT ? root_open_own(root, root->fd, FILE_NAME, flags)
                             : root_open(root, FILE_NAME, flags);
    int64_t deadline_ms = clock_now_ms() + LOCK_TIMEOUT_MS;

    while (fd >= 0 && flock(fd, (flags == O_RDONLY ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0) {
        int error = errno;
        if (error != EWOULDBLOCK || clock_now_ms() >= deadline_ms) {
            close(fd);
            errno = error;
            return -1;
        }
        clock_sleep_ms(1);
    }
    return fd;
}

#define BEFORE_THE_FIRST ((struct record){.offset = -RECORD_BYTES})

/* False at the end, where `record` is then a free one. */
static bool read_next(int fd, struct record *record)
{
    char bytes[RECORD_BYTES];
    struct text rest = {bytes, RECORD_BYTES - 1};

    *record = (struct record){.offset = record->offset + RECORD_BYTES};
    if (record->offset >= (off_t)MAX_RECORDS * RECORD_BYTES ||
        pread(fd, bytes, sizeof bytes, record->offset) != RECORD_BYTES)
        return false;
    int day = date_parse(text_take(&rest, ' '));
    if (text_to_number(text_take(&rest, ' '), &record->round) &&
        text_to_number(rest, &record->batches))
        record->day = day;
    return true;
}

static int write_record(int fd, const struct record *record)
{
    char bytes[RECORD_BYTES + 1];
    int length = record->day == DATE_NONE
                     ? snprintf(bytes, sizeof bytes, "%*s\n", RECORD_BYTES - 1, "")
                     : snprintf(bytes, sizeof bytes, "%s %08" PRIu64 " %011" PRIu64 "\n",
                                date_format(record->day).text, record->round,
                                MIN(record->batches, MAX_BATCHES));

    if (length != RECORD_BYTES || record->offset >= (off_t)MAX_RECORDS * RECORD_BYTES)
        return EOVERFLOW;
    ssize_t written = pwrite(fd, bytes, RECORD_BYTES, record->offset);
    return written == RECORD_BYTES ? 0 : written < 0 ? errno : ENOSPC;
}

/* The day's open record, or else a free one. */
static struct record find_record(int fd, int day)
{
    struct record record = BEFORE_THE_FIRST;
    off_t free_offset = -1;

    while (read_next(fd, &record)) {
        if (record.day == day && record.round == OPEN_ROUND)
            return record;
        if (record.day == DATE_NONE && free_offset < 0)
            free_offset = record.offset;
    }
    return (struct record){.offset = free_offset < 0 ? record.offset : free_offset, .day = day};
}

int refused_add(const struct root *root, int day, uint64_t batches)
{
    int fd = open_locked(root, O_RDWR | O_CREAT);

    if (fd < 0)
        return errno;
    struct record record = find_record(fd, day);
    count_up(&record.batches, batches);
    int error = write_record(fd, &record);
    close(fd);
    return error;
}

static bool is_missing_from(const struct record *record, const struct ledger *ledger)
{
    return record->day != DATE_NONE &&
           (record->round == OPEN_ROUND || record->round > ledger->round);
}

int refused_read(const struct root *root, struct ledger *ledger)
{
    int fd = open_locked(root, O_RDONLY);
    int error = 0;

    if (fd < 0)
        return errno == ENOENT ? 0 : errno;
    for (struct record record = BEFORE_THE_FIRST; !error && read_next(fd, &record);)
        if (is_missing_from(&record, ledger) &&
            !timeline_add_one(&ledger->refused, record.day, 0, record.batches))
            error = ENOMEM;
    close(fd);
    return error;
}

/* What it cannot mark stays as it is, for a later round. */
static void mark_open_records(const struct root *root, uint64_t round)
{
    int fd = open_locked(root, O_RDWR);

    if (fd < 0)
        return;
    for (struct record record = BEFORE_THE_FIRST; read_next(fd, &record);) {
        if (record.day == DATE_NONE || record.round != OPEN_ROUND)
            continue;
        record.round = round;
        if (write_record(fd, &record) != 0)
            break;
    }
    close(fd);
}

/* Pools never change a marked record, so reading those needs no lock and cannot be held up. */
bool refused_take(const struct root *root, struct ledger *ledger, uint64_t round)
{
    bool took = false;

    mark_open_records(root, round);
    int fd = root_open(root, FILE_NAME, O_RDONLY);
    if (fd < 0)
        return false;
    for (struct record record = BEFORE_THE_FIRST; read_next(fd, &record);)
        if (record.day != DATE_NONE && record.round > ledger->round && record.round <= round)
            took |= timeline_add_one(&ledger->refused, record.day, 0, record.batches);
    if (took)
        fdatasync(fd);
    close(fd);
    return took;
}

void refused_free_taken(const struct root *root, const struct ledger *ledger)
{
    int fd = open_locked(root, O_RDWR);

    if (fd < 0)
        return;
    for (struct record record = BEFORE_THE_FIRST; read_next(fd, &record);)
        if (record.day != DATE_NONE && !is_missing_from(&record, ledger) &&
            write_record(fd, &(struct record){.offset = record.offset}) != 0)
            break;
    close(fd);
}
