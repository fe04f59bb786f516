#include "store/tombstones.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/file.h"

#define FILE_NAME ".tombstones"

enum {
    MAX_RECORDS = 1024, /* by default, 600 logs can be made while one tombstone lasts */
    HASH_DIGITS = 16,
    RECORD_BYTES = HASH_DIGITS + sizeof " 1798190000 1798190000\n" - 1,
    CLOCK_SKEW_SECONDS = 60,
    SWEEP_TIMEOUT_MS = 1000,
};

struct record {
    char hash[HASH_DIGITS + 1];
    struct tombstone tombstone;
};

struct table {
    struct record records[MAX_RECORDS];
    size_t length;
};

/* An ID is 128 random bits, so its hash needs no key, which `usagelog forget` would not have. */
static struct record record_for(const struct log_id *id)
{
    static const unsigned char purpose[] = "usagelog tombstone 1";
    unsigned char hash[crypto_generichash_BYTES];
    struct record record = {0};

    crypto_generichash(hash, sizeof hash, (const unsigned char *)id->hex, LOG_ID_LENGTH, purpose,
                       sizeof purpose - 1);
    sodium_bin2hex(record.hash, sizeof record.hash, hash, HASH_DIGITS / 2);
    return record;
}

/*
 * False if the line is damaged or has ended. It is also false if the end is too far ahead, which
 * means that the clock has been set back since.
 */
static bool parse_record(struct record *record, struct text line, time_t now)
{
    uint64_t late_until;
    uint64_t until;

    if (!text_copy(text_take(&line, ' '), record->hash, sizeof record->hash) ||
        !text_to_number(text_take(&line, ' '), &late_until) ||
        !text_to_number(text_trim(line), &until) || late_until > until || until <= (uint64_t)now ||
        until > (uint64_t)now + TOMBSTONE_MAX_SECONDS + CLOCK_SKEW_SECONDS)
        return false;
    record->tombstone = (struct tombstone){(time_t)late_until, (time_t)until};
    return true;
}

/* Leaves out what has ended or is damaged. */
static void load(struct table *table, const struct root *root, time_t now)
{
    char storage[MAX_RECORDS * RECORD_BYTES];
    int fd = root_open(root, FILE_NAME, O_RDONLY);

    table->length = 0;
    if (fd < 0)
        return;
    ssize_t length = pread(fd, storage, sizeof storage, 0);
    close(fd);
    struct text rest = {storage, length < 0 ? 0 : (size_t)length};
    while (rest.length > 0 && table->length < MAX_RECORDS)
        if (parse_record(&table->records[table->length], text_take(&rest, '\n'), now))
            table->length++;
}

/* In place, which needs no new block on a full disk unless the file grows. */
static int save(const struct table *table, const struct root *root)
{
    char storage[MAX_RECORDS * RECORD_BYTES + 1];
    struct buffer text = BUFFER_OVER(storage);

    if (table->length == 0)
        return unlinkat(root->fd, FILE_NAME, 0) == 0 ? 0 : errno;
    for (const struct record *r = table->records; r < table->records + table->length; r++)
        buffer_printf(&text, "%s %010lld %010lld\n", r->hash, (long long)r->tombstone.late_until,
                      (long long)r->tombstone.until);
    int fd = root_open_own(root, root->fd, FILE_NAME, O_WRONLY);
    if (fd < 0)
        return errno;
    int error = file_write_all(fd, buffer_text(&text));
    if (!error && ftruncate(fd, (off_t)text.length) != 0)
        error = errno;
    return close(fd) == 0 || error ? error : errno;
}

static struct record *find(struct table *table, const struct record *wanted)
{
    for (size_t i = 0; i < table->length; i++)
        if (strcmp(table->records[i].hash, wanted->hash) == 0)
            return &table->records[i];
    return NULL;
}

static struct record *make_room(struct table *table)
{
    struct record *soonest = table->records;

    if (table->length < MAX_RECORDS)
        return &table->records[table->length++];
    for (size_t i = 1; i < MAX_RECORDS; i++)
        if (table->records[i].tombstone.until < soonest->tombstone.until)
            soonest = &table->records[i];
    return soonest;
}

int tombstones_add(const struct creation_lock *held, const struct log_id *id,
                   struct tombstone tombstone, time_t now)
{
    struct table table;
    struct record record = record_for(id);

    load(&table, held->root, now);
    struct record *existing = find(&table, &record);
    if (existing && existing->tombstone.until > tombstone.until)
        tombstone.until = existing->tombstone.until;
    record.tombstone = tombstone;
    *(existing ? existing : make_room(&table)) = record;
    return save(&table, held->root);
}

enum tombstone_state tombstones_find(const struct creation_lock *held, const struct log_id *id,
                                     time_t now)
{
    struct table table;
    struct record wanted = record_for(id);

    load(&table, held->root, now);
    const struct record *record = find(&table, &wanted);
    if (!record)
        return TOMBSTONE_NONE;
    return now < record->tombstone.late_until ? TOMBSTONE_LATE : TOMBSTONE_STALE;
}

void tombstones_sweep(const struct root *root)
{
    int64_t deadline_ms = clock_now_ms() + SWEEP_TIMEOUT_MS;
    struct creation_lock lock;
    struct table table;
    int error;

    if (faccessat(root->fd, FILE_NAME, F_OK, 0) != 0)
        return;
    while ((error = creation_lock_try(&lock, root)) == EWOULDBLOCK && clock_now_ms() < deadline_ms)
        clock_sleep_ms(1);
    if (error)
        return;
    load(&table, root, time(NULL));
    save(&table, root);
    creation_lock_release(&lock);
}
