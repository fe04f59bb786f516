#include "store/root.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifdef HAVE_LINUX_OPENAT2_H
#include <linux/openat2.h>
#endif

#include "base/file.h"

#define OPEN_FLAGS (O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

static mode_t mode_for(int flags)
{
    return flags & O_CREAT ? 0600 : 0;
}

/* One system call. Kernels before 5.6 lack it, and some containers forbid it. */
static int open_at_once(int directory, const char *path, int flags)
{
#if defined HAVE_LINUX_OPENAT2_H && defined SYS_openat2
    struct open_how how = {
        .flags = (unsigned)flags, .mode = mode_for(flags), .resolve = RESOLVE_NO_SYMLINKS};

    return (int)syscall(SYS_openat2, directory, path, &how, sizeof how);
#else
    (void)directory, (void)path, (void)flags;
    errno = ENOSYS;
    return -1;
#endif
}

static int open_in_steps(int directory, const char *path, int flags)
{
    const char *slash = strchr(path, '/');
    char first[NAME_MAX + 1];

    if (!slash)
        return openat(directory, path, flags, mode_for(flags));
    snprintf(first, sizeof first, "%.*s", TEXT_ARGS(text_between(path, slash)));
    int parent = openat(directory, first, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (parent < 0)
        return -1;
    int fd = openat(parent, slash + 1, flags, mode_for(flags));
    int error = errno;
    close(parent);
    errno = error;
    return fd;
}

void root_init(struct root *root, const char *path)
{
    *root = (struct root){.path = path, .fd = -1};
}

void root_init_from(struct root *root, const struct settings *settings)
{
    root_init(root, settings->root);
    root->is_local = !settings->hosted;
}

static uint64_t revision_of(const struct stat *status)
{
    return (uint64_t)status->st_ctim.tv_sec * 1000000000 + (uint64_t)status->st_ctim.tv_nsec;
}

static void remember(struct root *root, const struct stat *status)
{
    root->device = status->st_dev;
    root->inode = status->st_ino;
    root->revision = revision_of(status);
}

uint64_t root_current_revision(const struct root *root)
{
    struct stat status;

    return fstat(root->fd, &status) == 0 ? revision_of(&status) : root->revision;
}

static bool is_on_local_filesystem(int fd)
{
    struct statfs filesystem;

    if (fstatfs(fd, &filesystem) != 0)
        return false;
    unsigned type = (unsigned)filesystem.f_type;
    return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
           type == TMPFS_MAGIC;
}

int root_refresh(struct root *root)
{
    struct stat status;

    /* The open descriptor keeps the inode's number from being used again. */
    if (root->fd >= 0 && stat(root->path, &status) == 0 && status.st_dev == root->device &&
        status.st_ino == root->inode) {
        remember(root, &status);
        return 0;
    }
    root_close(root);
    root->fd = open(root->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root->fd < 0 || fstat(root->fd, &status) != 0)
        return errno;
    remember(root, &status);
    root->has_local_filesystem = is_on_local_filesystem(root->fd);
    int trial = open_at_once(root->fd, ".", O_RDONLY | O_CLOEXEC);
    root->has_openat2 = trial >= 0;
    if (trial >= 0)
        close(trial);
    return 0;
}

bool root_is_yet_to_be_made(const struct root *root, int error)
{
    return root->is_local && error == ENOENT;
}

int root_create(struct root *root)
{
    int error = root_refresh(root);

    if (!root_is_yet_to_be_made(root, error))
        return error;
    error = file_make_directories(root->path, 0700);
    return error ? error : root_refresh(root);
}

int root_enter(struct root *inner, const struct root *root, const struct log_place *place)
{
    struct stat status;

    *inner = (struct root){.is_local = true, .has_openat2 = root->has_openat2};
    inner->fd =
        root_open(root, log_place_is_local(place) ? "." : place->directory, O_RDONLY | O_DIRECTORY);
    if (inner->fd < 0 || fstat(inner->fd, &status) != 0)
        return errno;
    remember(inner, &status);
    return 0;
}

void root_close(struct root *root)
{
    if (root->fd >= 0)
        close(root->fd);
    root->fd = -1;
}

int root_open(const struct root *root, const char *path, int flags)
{
    flags |= OPEN_FLAGS;
    return (root->has_openat2 ? open_at_once : open_in_steps)(root->fd, path, flags);
}

int root_adopt(const struct root *root, int fd)
{
    struct stat owner;

    if (geteuid() != 0)
        return 0;
    if (fstat(root->fd, &owner) != 0)
        return errno;
    return owner.st_uid == 0 || fchown(fd, owner.st_uid, owner.st_gid) == 0 ? 0 : errno;
}

static int create_as_owner(const struct root *root, int directory, const char *name, int flags)
{
    struct stat owner;

    if (geteuid() != 0 || fstat(root->fd, &owner) != 0 || owner.st_uid == 0)
        return openat(directory, name, flags | O_CREAT, 0600);
    setfsgid(owner.st_gid);
    setfsuid(owner.st_uid);
    int fd = openat(directory, name, flags | O_CREAT, 0600);
    setfsuid(0);
    setfsgid(getegid());
    return fd < 0 && errno == EACCES ? openat(directory, name, flags | O_CREAT, 0600) : fd;
}

int root_open_own(const struct root *root, int directory, const char *name, int flags)
{
    struct stat status;
    int fd = create_as_owner(root, directory, name, flags | OPEN_FLAGS);

    if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink <= 1))
        return fd;
    close(fd);
    errno = EEXIST;
    return -1;
}

bool root_has_entry(const struct root *root, const char *name)
{
    struct stat status;

    return root->fd >= 0 && fstatat(root->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

bool root_is_disabled(const struct root *root)
{
    return root_has_entry(root, ROOT_MARKER_NAME);
}

int root_set_disabled(const struct root *root, bool disabled)
{
    if (!disabled)
        return unlinkat(root->fd, ROOT_MARKER_NAME, 0) == 0 || errno == ENOENT ? 0 : errno;
    int fd = root_open(root, ROOT_MARKER_NAME, O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return errno == EEXIST ? 0 : errno;
    int error = root_adopt(root, fd);
    close(fd);
    fsync(root->fd);
    return error;
}

int root_each_name(const struct root *root, root_name_visitor *visit, void *context)
{
    int fd = root_open(root, ".", O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return errno;
    DIR *listing = fdopendir(fd);
    if (!listing) {
        close(fd);
        return ENOMEM;
    }
    int error = 0;
    for (bool more = true; more;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        error = entry ? 0 : errno;
        more = entry && visit(entry->d_name, context);
    }
    closedir(listing);
    return error;
}

struct id_filter {
    root_visitor *visit;
    void *context;
};

static bool visit_if_id(const char *name, void *context)
{
    const struct id_filter *filter = context;
    struct log_id id;

    return !log_id_parse(&id, text_from(name)) || filter->visit(&id, filter->context);
}

int root_each_id(const struct root *root, root_visitor *visit, void *context)
{
    return root_each_name(root, visit_if_id, &(struct id_filter){visit, context});
}

bool root_has_log(const struct root *root, const struct log_id *id)
{
    struct log_place place = log_place_of(id);
    struct stat status;

    if (fstatat(root->fd, id->hex, &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISDIR(status.st_mode))
        return false;
    struct log_path path = log_place_path(&place, ROOT_LOG_NAME);
    return fstatat(root->fd, path.text, &status, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT;
}

struct log_count {
    const struct root *root;
    uint64_t logs;
};

static bool count_log(const struct log_id *id, void *context)
{
    struct log_count *count = context;

    count->logs += root_has_log(count->root, id);
    return true;
}

int root_count_logs(const struct root *root, uint64_t *logs)
{
    struct log_count count = {.root = root};
    int error = root_each_id(root, count_log, &count);

    *logs = count.logs;
    return error;
}

uint64_t root_fingerprint(const struct root *root)
{
    struct statx status = {0};
    struct statvfs volume = {0};
    struct {
        uint64_t volume, inode, born_seconds, born_nanoseconds;
        char host[HOST_NAME_MAX + 1];
    } identity;
    uint64_t hash[crypto_generichash_BYTES_MIN / sizeof(uint64_t)];

    memset(&identity, 0, sizeof identity);
    if (statx(root->fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0 &&
        status.stx_mask & STATX_BTIME) {
        identity.born_seconds = (uint64_t)status.stx_btime.tv_sec;
        identity.born_nanoseconds = status.stx_btime.tv_nsec;
    }
    identity.inode = root->inode;
    identity.volume = fstatvfs(root->fd, &volume) == 0 ? volume.f_fsid : 0;
    gethostname(identity.host,
                sizeof identity.host - 1); /* clones of one disk image differ in this */
    crypto_generichash((unsigned char *)hash, sizeof hash, (const unsigned char *)&identity,
                       sizeof identity, NULL, 0);
    return hash[0] | 1;
}

int root_free_bytes(const struct root *root, uint64_t *bytes)
{
    struct statvfs volume;

    if (fstatvfs(root->fd, &volume) != 0)
        return errno;
    *bytes = (uint64_t)volume.f_bavail * volume.f_frsize;
    return 0;
}

int root_check_writable(const struct root *root)
{
    struct statvfs volume;

    if (faccessat(root->fd, ".", W_OK | X_OK, 0) != 0 || fstatvfs(root->fd, &volume) != 0)
        return errno;
    bool no_blocks = volume.f_blocks > 0 && volume.f_bavail == 0;
    bool no_inodes = volume.f_files > 0 && volume.f_favail == 0;
    return no_blocks || no_inodes ? ENOSPC : 0;
}
