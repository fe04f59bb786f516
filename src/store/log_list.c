#include "store/log_list.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/array.h"
#include "store/taken.h"

struct search {
    struct log_list *list;
    const struct root *root;
    const struct ledger *ledger;
    bool in_ledger;
    int error;
};

int log_list_add(struct log_list *list, struct log_place place)
{
    struct log_place *places =
        array_make_room(list->places, list->length, &list->capacity, sizeof place);

    if (!places)
        return ENOMEM;
    list->places = places;
    places[list->length++] = place;
    return 0;
}

bool log_list_has(const struct log_list *list, const struct log_place *place)
{
    for (size_t i = 0; i < list->length; i++)
        if (strcmp(list->places[i].directory, place->directory) == 0)
            return true;
    return false;
}

/*
 * An entry that cannot be examined stays in the list, so that the failure to read it is reported.
 */
static bool add_directory(struct search *search, struct log_place place)
{
    struct stat status;

    if (fstatat(search->root->fd, place.directory, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        S_ISDIR(status.st_mode))
        search->error = log_list_add(search->list, place);
    return !search->error;
}

static bool add_live(const struct log_id *id, void *context)
{
    return add_directory(context, log_place_of(id));
}

static bool add_taken(const char *name, void *context)
{
    struct search *search = context;
    struct taken_name taken;

    if (!taken_parse_name(&taken, name) ||
        taken_is_in_ledger(&taken, search->ledger) != search->in_ledger)
        return true;
    return add_directory(search, taken_place(&taken));
}

int log_list_add_live(struct log_list *list, const struct root *root)
{
    struct search search = {.list = list, .root = root};
    int error = root->is_local ? log_list_add(list, LOG_PLACE_LOCAL)
                               : root_each_id(root, add_live, &search);

    return error ? error : search.error;
}

int log_list_add_taken(struct log_list *list, const struct root *root, const struct ledger *ledger,
                       bool in_ledger)
{
    struct search search = {.list = list, .root = root, .ledger = ledger, .in_ledger = in_ledger};
    int error = root_each_name(root, add_taken, &search);

    return error ? error : search.error;
}

static bool note_kind(const char *name, void *context)
{
    enum log_list_kind *kind = context;
    struct log_id id;
    struct taken_name taken;

    if (strcmp(name, ROOT_LOG_NAME) == 0)
        *kind = LOG_LIST_LOCAL;
    else if (strcmp(name, ROOT_LEDGER_NAME) == 0 || log_id_parse(&id, text_from(name)) ||
             taken_parse_name(&taken, name))
        *kind = LOG_LIST_HOSTED;
    return *kind != LOG_LIST_HOSTED;
}

enum log_list_kind log_list_kind_of(const struct root *root)
{
    enum log_list_kind kind = LOG_LIST_NOTHING;

    return root_each_name(root, note_kind, &kind) == 0 ? kind : LOG_LIST_NOTHING;
}

void log_list_free(struct log_list *list)
{
    free(list->places);
    *list = (struct log_list){0};
}
