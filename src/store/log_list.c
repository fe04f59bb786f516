#include "store/log_list.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "store/taken.h"

struct search {
    struct log_list *list;
    const struct root *root;
    uint64_t first_batch, last_batch;
    int error;
};

static int append(struct log_list *list, const struct log_id *id)
{
    if (list->length == list->capacity) {
        size_t capacity = 2 * list->capacity + 1;
        struct log_id *ids = reallocarray(list->ids, capacity, sizeof *ids);
        if (!ids)
            return ENOMEM;
        list->ids = ids;
        list->capacity = capacity;
    }
    list->ids[list->length++] = *id;
    return 0;
}

/* What cannot be examined stays in the list, so that reading it fails in the open. */
static bool add_directory(const struct log_id *id, void *context)
{
    struct search *search = context;
    struct stat status;

    if (fstatat(search->root->fd, id->hex, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        S_ISDIR(status.st_mode))
        search->error = append(search->list, id);
    return !search->error;
}

static bool add_taken(const char *name, void *context)
{
    const struct search *search = context;
    struct log_id id;

    if (!taken_parse_name(&id, text_from(name)) || taken_batch(&id) < search->first_batch ||
        taken_batch(&id) > search->last_batch)
        return true;
    return add_directory(&id, context);
}

int log_list_add_live(struct log_list *list, const struct root *root, bool hosted)
{
    struct search search = {.list = list, .root = root};
    int error =
        hosted ? root_each_id(root, add_directory, &search) : append(list, &(struct log_id){0});

    return error ? error : search.error;
}

int log_list_add_taken(struct log_list *list, const struct root *root, uint64_t first,
                       uint64_t last)
{
    struct search search = {.list = list, .root = root, .first_batch = first, .last_batch = last};
    int error = root_each_name(root, add_taken, &search);

    return error ? error : search.error;
}

void log_list_free(struct log_list *list)
{
    free(list->ids);
    *list = (struct log_list){0};
}
