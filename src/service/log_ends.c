#include "service/log_ends.h"

#include <sodium.h>

static size_t slot_of(const struct log *log)
{
    return log->status.st_ino % LOG_ENDS_SLOTS;
}

/* The path is part of it, since the inode of a log that has gone is soon used again. */
static uint64_t fingerprint_of(const struct log *log)
{
    const uint64_t key[crypto_shorthash_KEYBYTES / sizeof(uint64_t)] = {
        log->status.st_ino ^ (uint64_t)log->status.st_dev << 32, (uint64_t)log->status.st_size};
    uint64_t fingerprint;

    crypto_shorthash((unsigned char *)&fingerprint, (const unsigned char *)log->place.directory,
                     strlen(log->place.directory), (const unsigned char *)key);
    return fingerprint;
}

void log_ends_recall(const struct log_ends *ends, struct log *log)
{
    if (atomic_load_explicit(&ends->fingerprints[slot_of(log)], memory_order_relaxed) ==
        fingerprint_of(log))
        log->own_end = log->status.st_size;
}

void log_ends_note(struct log_ends *ends, const struct log *log)
{
    if (log->own_end == log->status.st_size)
        atomic_store_explicit(&ends->fingerprints[slot_of(log)], fingerprint_of(log),
                              memory_order_relaxed);
}
