#include "store/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "store/creation_lock.h"
#include "store/log.h"

struct sweep {
    const struct root *root;
    time_t latest;
};

static bool lacks(const struct root *root, const struct log_place *place, const char *name)
{
    struct stat status;

    return fstatat(root->fd, log_place_path(place, name).text, &status, AT_SYMLINK_NOFOLLOW) != 0 &&
           errno == ENOENT;
}

/*
 * It takes the creation lock, so that it cannot remove the files of a log that is just being made.
 */
static void remove_with_companions(const struct root *root, const struct log_place *place)
{
    struct creation_lock lock;

    if (creation_lock_try(&lock, root) == 0 && lacks(root, place, ROOT_LOG_NAME)) {
        log_remove_companions(root, place);
        unlinkat(root->fd, place->directory, AT_REMOVEDIR);
    }
    creation_lock_release(&lock);
}

static bool sweep_one(const struct log_id *id, void *context)
{
    const struct sweep *sweep = context;
    struct log_place place = log_place_of(id);
    struct stat status;

    if (fstatat(sweep->root->fd, place.directory, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISDIR(status.st_mode) || !lacks(sweep->root, &place, ROOT_LOG_NAME))
        return true;
    if (!lacks(sweep->root, &place, ROOT_NOTE_NAME) ||
        !lacks(sweep->root, &place, ROOT_BATCHES_NAME))
        remove_with_companions(sweep->root, &place);
    else if (status.st_mtime <= sweep->latest)
        unlinkat(sweep->root->fd, place.directory, AT_REMOVEDIR);
    return true;
}

void sweep_directories(const struct root *root, time_t latest)
{
    /* A root that cannot be listed has already failed whatever came before the sweep. */
    if (root_each_id(root, sweep_one, &(struct sweep){root, latest}) != 0)
        return;
}
