#include "store/taken.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/random.h"

#define PREFIX ".taken-"
#define ERASED_PREFIX ".erased-"
#define HEX_DIGITS "0123456789abcdef"
#define VISUALIZER_LOCK_NAME ".compaction.lock"

enum { BATCH_DIGITS = 8 };

bool taken_parse_name(struct taken_name *taken, const char *name)
{
    struct text random = text_from(name);

    taken->is_erased = text_skip(&random, TEXT(ERASED_PREFIX));
    if (!taken->is_erased && !text_skip(&random, TEXT(PREFIX)))
        return false;
    struct text batch = text_take(&random, '-');
    if (batch.length != BATCH_DIGITS || !text_is_made_of(batch, HEX_DIGITS) ||
        random.length != TAKEN_RANDOM_DIGITS || !text_is_made_of(random, HEX_DIGITS))
        return false;
    taken->batch = (uint32_t)strtoul(batch.data, NULL, 16);
    return text_copy(random, taken->random, sizeof taken->random);
}

struct log_place taken_place(const struct taken_name *taken)
{
    struct log_place place;

    snprintf(place.directory, sizeof place.directory, "%s%08" PRIx32 "-%s",
             taken->is_erased ? ERASED_PREFIX : PREFIX, taken->batch, taken->random);
    return place;
}

struct taken_name taken_name_of(const struct log_place *place)
{
    struct taken_name taken;

    return taken_parse_name(&taken, place->directory) ? taken : (struct taken_name){0};
}

/*
 * If a run is killed after it has put an erased log in a batch, an earlier release may commit a
 * batch of that number without it. Such a release leaves a ledger in format 1.
 */
bool taken_is_folded(const struct taken_name *taken, const struct ledger *ledger)
{
    if (taken->is_erased && (taken->batch == TAKEN_NO_BATCH || ledger->version < 2))
        return false;
    return taken->batch <= ledger->batch;
}

/* On success, `place` is the new one. */
static int rename_into(const struct root *root, struct log_place *place, struct taken_name name,
                       uint64_t batch)
{
    if (batch > UINT32_MAX)
        return EOVERFLOW;
    name.batch = (uint32_t)batch;
    struct log_place to = taken_place(&name);
    if (renameat(root->fd, place->directory, root->fd, to.directory) != 0)
        return errno;
    *place = to;
    return 0;
}

int taken_take(const struct log *log, uint64_t batch, struct log_place *place)
{
    struct taken_name name = {0};

    random_hex(name.random, sizeof name.random);
    *place = log->place;
    return rename_into(log->root, place, name, batch);
}

int taken_erase(const struct root *root, const struct log_place *live)
{
    struct taken_name name = {.is_erased = true};
    struct log_place place = *live;

    random_hex(name.random, sizeof name.random);
    return rename_into(root, &place, name, TAKEN_NO_BATCH);
}

int taken_move(const struct root *root, struct log_place *place, uint64_t batch)
{
    return rename_into(root, place, taken_name_of(place), batch);
}

int taken_delete(const struct root *root, const struct log_place *place)
{
    static const char *const names[] = {ROOT_LOG_NAME, ROOT_NOTE_NAME, ROOT_BATCHES_NAME,
                                        ROOT_DRAFT_NAME, VISUALIZER_LOCK_NAME};
    int directory = root_open(root, place->directory, O_RDONLY | O_DIRECTORY);
    int error = 0;

    if (directory < 0)
        return errno;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (unlinkat(directory, names[i], 0) != 0 && errno != ENOENT)
            error = errno;
    close(directory);
    return error || unlinkat(root->fd, place->directory, AT_REMOVEDIR) == 0 ? error : errno;
}
