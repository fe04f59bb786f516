/* The directory that holds the logs. A function that returns an int gives 0 or an errno value. */
#pragma once

#include <sys/types.h>

#include "config/settings.h"
#include "store/log_place.h"

#define ROOT_LOG_NAME "events.log"
#define ROOT_MARKER_NAME "disabled"
#define ROOT_LEDGER_NAME "ledger"
#define ROOT_SPARE_NAME ".ledger.spare"
#define ROOT_LEDGER_LOCK_NAME ".ledger.lock"
#define ROOT_COLLECTION_NAME "collection.json"
#define ROOT_DRAFT_NAME ".events.draft" /* beside a log, while that is being rewritten */
#define ROOT_NOTE_NAME ".visitor"       /* beside a log: see store/note.h */
#define ROOT_BATCHES_NAME ".batches"    /* beside a log: see store/batch_list.h */

struct root {
    const char *path; /* borrowed */
    /*
     * A local root has one log and no ledger, and is made when it is first written to. A hosted one
     * has a directory for each visitor. It is never made, as its volume may not be mounted yet.
     */
    bool is_local;
    int fd; /* -1 while the directory is not open */
    dev_t device;
    ino_t inode;
    uint64_t revision; /* as of the last refresh; differs once an entry has come or gone */
    bool has_openat2;
    bool has_local_filesystem; /* one that is known to report nothing when a file is closed */
};

/* For a hosted root. It touches nothing: root_refresh opens the directory. */
void root_init(struct root *root, const char *path);

/* The same, with the settings' path and mode. */
void root_init_from(struct root *root, const struct settings *settings);

/* Makes `fd` the directory that the path names now, so that a replaced root is noticed. */
MUST_CHECK int root_refresh(struct root *root);

uint64_t root_current_revision(const struct root *root);

/* Whether an error of root_refresh means only that a local root has not been made yet. */
bool root_is_yet_to_be_made(const struct root *root, int error);

/* As root_refresh, but first makes a local root that is missing. */
MUST_CHECK int root_create(struct root *root);

/*
 * Opens a log's directory as if it were a local root, so that its log is at LOG_PLACE_LOCAL. If the
 * directory is renamed meanwhile, its files can still be opened and its `inode` stays the same.
 */
MUST_CHECK int root_enter(struct root *inner, const struct root *root,
                          const struct log_place *place);

void root_close(struct root *root);

/*
 * Opens `path`, which is a name or directory/name below the root, following no symlink and never
 * waiting for a FIFO's peer. With O_CREAT the mode is 0600. Returns -1 and sets errno on failure.
 */
MUST_CHECK int root_open(const struct root *root, const char *path, int flags);

/*
 * If this process runs as the superuser, gives a new file to the owner of the root directory, so
 * that the pool can still use it.
 */
MUST_CHECK int root_adopt(const struct root *root, int fd);

/*
 * Opens or makes one of our working files in `directory`, which is the root or one below it. The
 * superuser makes the file under the ID of the root's owner, so that a kill cannot leave a file
 * that the owner may not open. Only a regular file with no other hard link is accepted. Returns -1
 * and sets errno on failure.
 */
MUST_CHECK int root_open_own(const struct root *root, int directory, const char *name, int flags);

/* Whether anything has that name. False if the root is not open. */
bool root_has_entry(const struct root *root, const char *name);

/* The marker, `disabled`. */
bool root_is_disabled(const struct root *root);
MUST_CHECK int root_set_disabled(const struct root *root, bool disabled);

/* Calls `visit` for each entry, until that returns false. */
typedef bool root_name_visitor(const char *name, void *context);
MUST_CHECK int root_each_name(const struct root *root, root_name_visitor *visit, void *context);

/* Calls `visit` for each entry named like an ID, whatever it is, until that returns false. */
typedef bool root_visitor(const struct log_id *id, void *context);
MUST_CHECK int root_each_id(const struct root *root, root_visitor *visit, void *context);

/*
 * What the quota counts: directories named like an ID that hold an events.log, or that cannot be
 * examined.
 */
bool root_has_log(const struct root *root, const struct log_id *id);
MUST_CHECK int root_count_logs(const struct root *root, uint64_t *logs);

/*
 * A number that tells this directory from any other, on this host or another, and from which
 * nothing can be learned. Working it out writes nothing. It is never 0.
 */
uint64_t root_fingerprint(const struct root *root);

MUST_CHECK int root_free_bytes(const struct root *root, uint64_t *bytes);

/* Whether this user can write here now: the permissions allow it and the volume has room. */
MUST_CHECK int root_check_writable(const struct root *root);
