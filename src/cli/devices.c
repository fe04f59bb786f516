/* The command devices: how many processes hold one of this host's Tenstorrent devices. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/file.h"
#include "base/problem.h"
#include "cli/commands.h"
#include "cli/output.h"

#define DRIVER_DIRECTORY "driver/tenstorrent"
#define UPGRADE "; that takes tt-kmd 2.5.0 or later"

enum { OPTION_PROC, OPTION_OUTPUT };

enum {
    PID_LIMIT = 4 * 1024 * 1024,      /* Linux's PID_MAX_LIMIT */
    LIST_MAX_BYTES = 8 * 1024 * 1024, /* over a million PIDs on one device */
};

struct census {
    unsigned char seen[PID_LIMIT / CHAR_BIT + 1]; /* a bit for each PID */
    size_t processes;
    size_t devices;
};

/* True the first time only. */
static bool mark_seen(struct census *census, uint64_t pid)
{
    unsigned char *byte = &census->seen[pid / CHAR_BIT];
    unsigned char bit = (unsigned char)(1U << pid % CHAR_BIT);
    bool is_new = !(*byte & bit);

    *byte |= bit;
    return is_new;
}

static bool count_list(struct census *census, struct text list, struct problem *problem)
{
    for (size_t line_number = 1; list.length > 0; line_number++) {
        struct text line = text_trim(text_take(&list, '\n'));
        uint64_t pid;

        if (line.length == 0)
            continue;
        if (!text_to_number(line, &pid) || pid > PID_LIMIT)
            return FAIL(problem, "line %zu is not a PID", line_number);
        census->processes += mark_seen(census, pid);
    }
    return true;
}

static bool count_device(struct census *census, int driver, const char *device,
                         struct problem *problem)
{
    char path[NAME_MAX + sizeof "/pids"];
    struct file_content list = {0};

    snprintf(path, sizeof path, "%s/pids", device);
    int error = file_read(driver, path, 0, LIST_MAX_BYTES, &list);
    if (error == ENOTDIR || (error == ENOENT && faccessat(driver, device, F_OK, 0) != 0))
        return true; /* not a device, or one that has just been removed */

    bool counted = error ? FAIL(problem, "%s%s", strerror(error), error == ENOENT ? UPGRADE : "")
                         : count_list(census, text_without_bom(file_content_text(&list)), problem);
    if (!counted)
        problem_locate(problem, "%s", path);
    file_content_free(&list);
    census->devices++;
    return counted;
}

static bool count_devices(struct census *census, DIR *driver, struct problem *problem)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(driver);

        if (!entry)
            return errno == 0 || FAIL(problem, "%s", strerror(errno));
        if (text_is_made_of(text_from(entry->d_name), TEXT_DIGITS) &&
            !count_device(census, dirfd(driver), entry->d_name, problem))
            return false;
    }
}

/* Every version of the driver has a line such as "241 tenstorrent" in /proc/devices. */
static bool is_driver_loaded(int proc)
{
    struct file_content majors = {0};
    bool loaded = file_read(proc, "devices", 0, LIST_MAX_BYTES, &majors) == 0 && majors.data &&
                  strstr(majors.data, " tenstorrent\n");

    file_content_free(&majors);
    return loaded;
}

/* A host without the driver has no devices. A missing `proc`, or an old driver, tells nothing. */
static bool check_no_driver(const char *proc, struct problem *problem)
{
    int fd = open(proc, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return FAIL(problem, "%s", strerror(errno));
    bool loaded = is_driver_loaded(fd);
    close(fd);
    return !loaded || FAIL(problem, "the driver is loaded but lists no PIDs" UPGRADE);
}

static bool take_census(struct census *census, const char *proc, struct problem *problem)
{
    char path[PATH_MAX];

    if (snprintf(path, sizeof path, "%s/" DRIVER_DIRECTORY, proc) >= (int)sizeof path)
        return FAIL(problem, "%s", strerror(ENAMETOOLONG));
    DIR *driver = opendir(path);
    if (!driver)
        return errno == ENOENT ? check_no_driver(proc, problem)
                               : FAIL(problem, "%s", strerror(errno));

    mark_seen(census, (uint64_t)getpid());
    bool counted = count_devices(census, driver, problem);
    closedir(driver);
    return counted;
}

static void print_gauge(FILE *stream, const char *hostname, size_t processes)
{
    fputs("# HELP tt_process_count Processes that hold a Tenstorrent device.\n"
          "# TYPE tt_process_count gauge\n"
          "tt_process_count{hostname=\"",
          stream);
    for (const char *letter = hostname; *letter; letter++) {
        if (*letter == '"' || *letter == '\\')
            fputc('\\', stream);
        fputc(*letter >= ' ' && *letter <= '~' ? *letter : '?', stream);
    }
    fprintf(stream, "\"} %zu\n", processes);
}

static int publish(const char *path, size_t processes)
{
    char hostname[HOST_NAME_MAX + 1] = "";
    struct output output;

    if (gethostname(hostname, sizeof hostname) != 0) {
        diag_error("cannot get the host's name: %s", strerror(errno));
        return EX_OSERR;
    }
    int status = output_open(&output, path, NULL);
    if (status != EX_OK)
        return status;
    print_gauge(output.stream, hostname, processes);
    return output_commit(&output);
}

static int run(const struct invocation *invocation)
{
    const char *given = invocation->options[OPTION_PROC];
    const char *proc = given ? given : "/proc";
    struct census *census = calloc(1, sizeof *census);
    struct problem problem = {.text = "out of memory"};
    int status = EX_IOERR;

    if (census && take_census(census, proc, &problem)) {
        if (census->devices == 0)
            diag_warning("no devices in %s/" DRIVER_DIRECTORY ", so the count is 0", proc);
        status = publish(invocation->options[OPTION_OUTPUT], census->processes);
    } else {
        diag_error("cannot scan %s/" DRIVER_DIRECTORY ": %s", proc, problem.text);
    }
    free(census);
    return status;
}

const struct command devices_command = {
    .name = "devices",
    .summary = "Count the processes that hold a Tenstorrent device",
    .description =
        "Prints the gauge tt_process_count as Prometheus text. A process on several devices counts "
        "once, and so do all processes outside this PID namespace together, which makes the figure "
        "a lower bound in a container.\n"
        "If the scan fails it exits 74 and writes nothing, so an --output file keeps its last "
        "value. The metric names this host; counts, report and push never include it.",
    .options =
        {
            [OPTION_PROC] = {"proc", "DIR", "Read DIR in place of /proc."},
            [OPTION_OUTPUT] = OUTPUT_OPTION,
        },
    .examples = "usagelog devices\n"
                "usagelog devices --output /var/lib/usagelog/devices.prom",
    .run = run,
};
