#include "store/taken.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PREFIX ".taken-"
#define HEX_DIGITS "0123456789abcdef"
#define VISUALIZER_LOCK_NAME ".compaction.lock"

enum {
    BATCH_DIGITS = 8, /* a batch a second lasts 136 years */
    RANDOM_START = sizeof PREFIX - 1 + BATCH_DIGITS + 1,
    RANDOM_DIGITS = LOG_ID_LENGTH - RANDOM_START,
};

bool taken_parse_name(struct log_id *id, struct text name)
{
    struct text rest = name;

    return name.length == LOG_ID_LENGTH && text_skip(&rest, TEXT(PREFIX)) &&
           text_is_made_of(text_take(&rest, '-'), HEX_DIGITS) && rest.length == RANDOM_DIGITS &&
           text_is_made_of(rest, HEX_DIGITS) && text_copy(name, id->hex, sizeof id->hex);
}

uint64_t taken_batch(const struct log_id *taken)
{
    return strtoull(taken->hex + strlen(PREFIX), NULL, 16);
}

const char *taken_random_name(const struct log_id *taken)
{
    return taken->hex + RANDOM_START;
}

static int rename_into(const struct root *root, const struct log_id *from, uint64_t batch,
                       const char *random)
{
    struct log_id to;

    if (batch > UINT32_MAX)
        return EOVERFLOW;
    snprintf(to.hex, sizeof to.hex, PREFIX "%08" PRIx32 "-%.*s", (uint32_t)batch, RANDOM_DIGITS,
             random);
    return renameat(root->fd, from->hex, root->fd, to.hex) == 0 ? 0 : errno;
}

int taken_take(const struct log *log, uint64_t batch)
{
    struct log_id random;

    log_id_generate(&random);
    return rename_into(log->root, &log->id, batch, random.hex);
}

int taken_move(const struct root *root, const struct log_id *taken, uint64_t batch)
{
    return rename_into(root, taken, batch, taken_random_name(taken));
}

int taken_delete(const struct root *root, const struct log_id *taken)
{
    static const char *const names[] = {ROOT_LOG_NAME, ROOT_DRAFT_NAME, VISUALIZER_LOCK_NAME};
    int directory = root_open(root, taken->hex, O_RDONLY | O_DIRECTORY);
    int error = 0;

    if (directory < 0)
        return errno;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (unlinkat(directory, names[i], 0) != 0 && errno != ENOENT)
            error = errno;
    close(directory);
    return error || unlinkat(root->fd, taken->hex, AT_REMOVEDIR) == 0 ? error : errno;
}
