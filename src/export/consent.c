#include "export/consent.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "store/root.h"

enum { PRIVATE_MODE = 0600, LOCK_TIMEOUT_MS = 1000, LOCK_POLL_MS = 2 };

struct consent_file {
    const struct root *root;
    int fd;
    struct stat status;
    struct file_content content;
};

/*
 * The lock keeps two processes that push for the first time from each storing a different ID. On a
 * filesystem that cannot lock a file that is open only for reading, it goes on without the lock.
 */
static int open_locked(struct consent_file *file)
{
    int64_t deadline_ms = clock_now_ms() + LOCK_TIMEOUT_MS;

    do {
        file->fd = root_open(file->root, ROOT_COLLECTION_NAME, O_RDONLY);
        if (file->fd < 0)
            return errno;
        if ((flock(file->fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
            file_has_name(file->fd, file->root->fd, ROOT_COLLECTION_NAME))
            return 0;
        close(file->fd);
        file->fd = -1;
        clock_sleep_ms(LOCK_POLL_MS);
    } while (clock_now_ms() < deadline_ms);
    return EBUSY;
}

static int load(struct consent_file *file)
{
    int error = open_locked(file);

    if (error)
        return error;
    if (fstat(file->fd, &file->status) != 0)
        return errno;
    if (!S_ISREG(file->status.st_mode))
        return ELOOP;
    return file_read(file->root->fd, ROOT_COLLECTION_NAME, O_NOFOLLOW, COLLECTION_MAX_BYTES,
                     &file->content);
}

static int store_new_id(const struct consent_file *file, struct collection *collection)
{
    char storage[COLLECTION_MAX_BYTES];
    struct buffer rewritten = BUFFER_OVER(storage);

    collection_add_id(collection, file_content_text(&file->content), &rewritten);
    int error = rewritten.overflowed ? EFBIG
                                     : file_replace(file->root->fd, ROOT_COLLECTION_NAME,
                                                    buffer_text(&rewritten), PRIVATE_MODE);
    sodium_memzero(storage, rewritten.length);
    return error;
}

static int make_private(const struct consent_file *file)
{
    bool is_private = (file->status.st_mode & ALLPERMS) == PRIVATE_MODE;

    return is_private || fchmod(file->fd, PRIVATE_MODE) == 0 ? 0 : errno;
}

static enum consent parse_and_maintain(const struct consent_file *file,
                                       struct collection *collection, enum consent_access access,
                                       struct problem *problem)
{
    bool maintain = access == CONSENT_MAINTAIN;
    int error = maintain ? make_private(file) : 0; /* a file that is off may hold a token too */

    if (!collection_parse(collection, file_content_text(&file->content), problem))
        return CONSENT_INVALID;
    if (!collection->enabled) {
        problem_set(problem, "enabled is false");
        return CONSENT_ABSENT;
    }
    if (maintain && !collection->machine_id[0])
        error = store_new_id(file, collection);
    if (!error)
        return CONSENT_GIVEN;
    problem_set(problem, "cannot keep it at mode 0600 with a machine_id: %s", strerror(error));
    return CONSENT_INVALID;
}

static enum consent explain_read_error(int error, struct problem *problem)
{
    if (error == ENOENT)
        problem_set(problem, "there is no such file");
    else if (error == ELOOP)
        problem_set(problem, "it must be a regular file, and no symlink");
    else
        problem_set(problem, "cannot read it: %s", strerror(error));
    return error == ENOENT ? CONSENT_ABSENT : CONSENT_INVALID;
}

static enum consent read_file(struct collection *collection, const struct root *root,
                              enum consent_access access, struct problem *problem)
{
    struct consent_file file = {.root = root, .fd = -1};
    int error = load(&file);
    enum consent consent = error ? explain_read_error(error, problem)
                                 : parse_and_maintain(&file, collection, access, problem);

    file_content_free(&file.content);
    if (file.fd >= 0)
        close(file.fd);
    return consent;
}

static enum consent overrule(const char *cause, struct problem *problem)
{
    problem_set(problem, "%s", cause);
    return CONSENT_OVERRULED;
}

static enum consent read_root(struct collection *collection, struct root *root,
                              enum consent_access access, struct problem *problem)
{
    int error = root_refresh(root);

    if (root_is_disabled(root))
        return overrule("recording is disabled by the root's marker", problem);
    enum consent consent =
        error ? explain_read_error(error, problem) : read_file(collection, root, access, problem);
    if (consent != CONSENT_GIVEN) {
        collection_wipe(collection);
        problem_locate(problem, "%s/" ROOT_COLLECTION_NAME, root->path);
    }
    return consent;
}

enum consent consent_read(struct collection *collection, const struct settings *settings,
                          enum consent_access access, struct problem *problem)
{
    struct root root;

    collection_wipe(collection);
    if (settings->hosted)
        return overrule("SERVER_MODE is true, and only a local install exports", problem);
    if (settings->opt_out.active)
        return overrule("recording is disabled by USAGE_RECORDING_DISABLED", problem);
    root_init_from(&root, settings);
    enum consent consent = read_root(collection, &root, access, problem);
    root_close(&root);
    return consent;
}
