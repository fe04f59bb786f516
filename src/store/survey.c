#include "store/survey.h"

#include <fcntl.h>
#include <unistd.h>

#include "events/entry.h"
#include "store/taken.h"

enum { LOG_START_BYTES = 512 }; /* a few lines, in case the first has no date */

static bool count_name(const char *name, void *context)
{
    struct survey_names *names = context;
    struct taken_name taken;
    struct log_id id;

    if (log_id_parse(&id, text_from(name)))
        names->ids++;
    else if (taken_parse_name(&taken, name))
        names->erased += taken.is_erased && taken.round == TAKEN_NO_ROUND;
    return true;
}

int survey_names(const struct root *root, struct survey_names *names)
{
    *names = (struct survey_names){0};
    return root_each_name(root, count_name, names);
}

struct surveyor {
    const struct root *root;
    time_t oldest_line; /* a line before this time is overdue; 0 if there is no limit */
    time_t oldest_erasure;
    struct survey found;
};

/* Whether the first line that has a date is before `limit`. */
static bool starts_before(int fd, time_t limit)
{
    char start[LOG_START_BYTES];
    ssize_t length = limit > 0 ? pread(fd, start, sizeof start, 0) : 0;
    struct text rest = {start, length > 0 ? (size_t)length : 0};
    time_t first = 0;

    while (first == 0 && rest.length > 0)
        first = date_parse_time(entry_find_time(text_take(&rest, '\n')));
    return first != 0 && first < limit;
}

/* An earlier release put no time in the name, but its rename has set the directory's ctime. */
static time_t time_of_erasing(const struct root *root, const struct taken_name *erased)
{
    struct log_place place = taken_place(erased);
    struct stat status;

    if (erased->time != 0)
        return erased->time;
    return fstatat(root->fd, place.directory, &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_ctime
                                                                                 : time(NULL);
}

static bool look_at(const char *name, void *context)
{
    struct surveyor *surveyor = context;
    struct taken_name taken = {0};
    struct stat status;
    struct log_id id;
    bool is_live = log_id_parse(&id, text_from(name));

    if (!is_live && !taken_parse_name(&taken, name))
        return true;
    struct log_place place = is_live ? log_place_of(&id) : taken_place(&taken);
    struct log_path path = log_place_path(&place, ROOT_LOG_NAME);
    int fd = root_open(surveyor->root, path.text, O_RDONLY);

    surveyor->found.logs += is_live && (fd >= 0 || root_has_log(surveyor->root, &id));
    if (fd < 0)
        return true;
    surveyor->found.overdue_logs +=
        starts_before(fd, surveyor->oldest_line) ||
        (taken.is_erased && time_of_erasing(surveyor->root, &taken) < surveyor->oldest_erasure);
    if (taken.is_erased && fstat(fd, &status) == 0)
        surveyor->found.erased_bytes += (uint64_t)status.st_size;
    close(fd);
    return true;
}

int survey_logs(const struct root *root, uint64_t max_age_seconds, time_t now,
                struct survey *survey)
{
    struct surveyor surveyor = {
        .root = root,
        .oldest_line =
            max_age_seconds > 0 ? now - (time_t)max_age_seconds - SURVEY_LINE_GRACE_SECONDS : 0,
        .oldest_erasure = now - SURVEY_ERASED_GRACE_SECONDS,
    };
    int error = root_each_name(root, look_at, &surveyor);

    *survey = surveyor.found;
    return error;
}
