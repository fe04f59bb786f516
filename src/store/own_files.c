#include "store/own_files.h"

#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>

#include "store/root.h"

static bool is_own_name(const char *name)
{
    static const char *const visible[] = {ROOT_LOG_NAME, ROOT_MARKER_NAME, ROOT_LEDGER_NAME,
                                          ROOT_COLLECTION_NAME};
    struct log_id id;

    for (size_t i = 0; i < COUNT_OF(visible); i++)
        if (strcmp(name, visible[i]) == 0)
            return true;
    return name[0] == '.' || log_id_parse(&id, text_from(name));
}

static bool is_in_use(const struct root *directory, const char *root_path)
{
    struct stat root;

    return (root_path && stat(root_path, &root) == 0 && root.st_dev == directory->device &&
            root.st_ino == directory->inode) ||
           root_has_entry(directory, ROOT_LOG_NAME) || root_has_entry(directory, ROOT_SPARE_NAME) ||
           root_has_entry(directory, ROOT_LEDGER_LOCK_NAME);
}

bool own_files_include(const char *path, const char *root_path)
{
    const char *slash = strrchr(path, '/');
    char copy[PATH_MAX];
    struct root directory;

    if (!is_own_name(slash ? slash + 1 : path) || !text_copy(text_from(path), copy, sizeof copy))
        return false;
    root_init(&directory, dirname(copy));
    bool is_own = root_refresh(&directory) == 0 && is_in_use(&directory, root_path);
    root_close(&directory);
    return is_own;
}
