/*
 * The file .batches, beside a log, lists the log's latest batches that came with an ID, so that a
 * batch that is sent again is written only once. It is used only under the log's lock, so it works
 * for every worker and host, and needs no Redis. It stores a batch's key, which is a hash, and
 * never the ID.
 *
 * A batch cannot be listed and appended in one step, and its writer may be killed between the two.
 * So an entry does not claim that its batch was written. It is made before the append, and says
 * where the lines will be and what their checksum is. The batch counts as written if the log has
 * those lines there. Nothing needs repair after a kill, a refusal or an append that is taken back.
 * A list that no longer matches its log can make a batch count twice, but cannot lose one.
 *
 * There is one exception. If an append fails, and a batch without an ID then writes the same events
 * in the same second and at the same place, the failed batch looks as if it was written.
 *
 * Rewriting a log moves its lines. So the rewriter first looks for each entry's lines, and marks as
 * confirmed those that it finds.
 *
 * A function that returns an int gives 0 or an errno value.
 */
#pragma once

#include "store/log.h"

enum {
    BATCH_LIST_PROMISED = 256, /* a repeat of any of this many latest batches is recognised */
    /* Batches that were listed and then not written take up entries too. */
    BATCH_LIST_ENTRIES = BATCH_LIST_PROMISED + 64,
};

/* The file is an array of these, in no order, with each number little-endian. */
struct batch_entry {
    uint64_t key;      /* 0 if the entry is free */
    uint64_t offset;   /* the log's size before the append */
    uint32_t length;   /* of the lines. 0, like the offset and the checksum, once it is confirmed */
    uint32_t checksum; /* their CRC-32 */
    uint32_t serial;   /* the highest is the latest */
    uint32_t day;      /* of the lines, from 1970 */
};

struct batch_list {
    const struct log *log;
    int fd; /* -1 while there is no file */
    size_t count;
    struct batch_entry entries[BATCH_LIST_ENTRIES];
};

/* Reads the list of a locked log. Whatever the result, call batch_list_close. */
MUST_CHECK int batch_list_open(struct batch_list *list, const struct log *log);

/* Gives the entry of the batch with that key if it was written, and NULL if not. */
MUST_CHECK int batch_list_find(const struct batch_list *list, uint64_t key,
                               const struct batch_entry **found);

/* Lists a batch whose lines are to be the log's next. */
MUST_CHECK int batch_list_add(struct batch_list *list, uint64_t key, struct text lines, int day);

/*
 * Call it before the append, so that other hosts see the entry. Returns `error` if that is not 0,
 * and otherwise the result of closing the file.
 */
MUST_CHECK int batch_list_close(struct batch_list *list, int error);

/* Makes the entries durable. Call it before log_sync, which does the same for a new list's name. */
MUST_CHECK int batch_list_sync(const struct log *log);

/* For a locked log that is about to be replaced by one with the same events. It syncs the list. */
MUST_CHECK int batch_list_confirm_all(const struct log *log);
