/*
 * Notices that the env file, the key's file or the schema has been edited or replaced.
 *
 * It looks at the files by their names, once a second. inotify would miss how Kubernetes updates a
 * mounted ConfigMap, which is by replacing a symlink further up the path.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct watch {
    const char *env_file;
    int64_t looked_at_ms;
    uint64_t seen;     /* a hash of the files' identities, sizes and times, at the last look */
    uint64_t reported; /* likewise, when a change was last reported */
};

/* To be called before the files are first read, so that no edit falls in between. */
void watch_start(struct watch *watch, const char *env_file);

/*
 * True once for each change, but only after the files have stayed the same for a second, so that a
 * file is not read while it is being written.
 */
bool watch_has_change(struct watch *watch, int64_t now_ms);
