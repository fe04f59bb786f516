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

enum { NUMBER_DIGITS = 8 };

static bool parse_number(struct text digits, uint32_t *number)
{
    if (digits.length != NUMBER_DIGITS || !text_is_made_of(digits, HEX_DIGITS))
        return false;
    *number = (uint32_t)strtoul(digits.data, NULL, 16);
    return true;
}

bool taken_parse_name(struct taken_name *taken, const char *name)
{
    struct text rest = text_from(name);

    *taken = (struct taken_name){.is_erased = text_skip(&rest, TEXT(ERASED_PREFIX))};
    if ((!taken->is_erased && !text_skip(&rest, TEXT(PREFIX))) ||
        !parse_number(text_take(&rest, '-'), &taken->round) || rest.length < TAKEN_RANDOM_DIGITS)
        return false;
    struct text random = {rest.data, TAKEN_RANDOM_DIGITS};
    rest = text_after(rest, TAKEN_RANDOM_DIGITS);
    return text_is_made_of(random, HEX_DIGITS) &&
           text_copy(random, taken->random, sizeof taken->random) &&
           (rest.length == 0 ||
            (text_skip(&rest, TEXT("-")) && parse_number(rest, &taken->time) && taken->time != 0));
}

struct log_place taken_place(const struct taken_name *taken)
{
    struct log_place place;
    char time[sizeof "-" + NUMBER_DIGITS] = "";

    if (taken->time != 0)
        snprintf(time, sizeof time, "-%08" PRIx32, taken->time);
    snprintf(place.directory, sizeof place.directory, "%s%08" PRIx32 "-%s%s",
             taken->is_erased ? ERASED_PREFIX : PREFIX, taken->round, taken->random, time);
    return place;
}

struct taken_name taken_name_of(const struct log_place *place)
{
    struct taken_name taken;

    return taken_parse_name(&taken, place->directory) ? taken : (struct taken_name){0};
}

/*
 * A ledger in format 1 never includes an erased log, whatever its round. A release that writes that
 * format ignores erased logs, so it may have committed the round in which a killed run left one.
 */
bool taken_is_in_ledger(const struct taken_name *taken, const struct ledger *ledger)
{
    if (taken->is_erased && (taken->round == TAKEN_NO_ROUND || ledger->version < 2))
        return false;
    return taken->round <= ledger->round;
}

/* On success, `place` is the new one. */
static int rename_into(const struct root *root, struct log_place *place, struct taken_name name,
                       uint64_t round)
{
    if (round > UINT32_MAX)
        return EOVERFLOW;
    name.round = (uint32_t)round;
    struct log_place to = taken_place(&name);
    if (renameat(root->fd, place->directory, root->fd, to.directory) != 0)
        return errno;
    *place = to;
    return 0;
}

int taken_take(const struct log *log, uint64_t round, struct log_place *place)
{
    struct taken_name name = {.time = (uint32_t)time(NULL)};

    random_hex(name.random, sizeof name.random);
    *place = log->place;
    return rename_into(log->root, place, name, round);
}

int taken_erase(const struct root *root, const struct log_place *live)
{
    struct taken_name name = {.time = (uint32_t)time(NULL), .is_erased = true};
    struct log_place place = *live;

    random_hex(name.random, sizeof name.random);
    return rename_into(root, &place, name, TAKEN_NO_ROUND);
}

int taken_move(const struct root *root, struct log_place *place, uint64_t round)
{
    return rename_into(root, place, taken_name_of(place), round);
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
