#include "unit/support.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "events/schema_file.h"

static char scratch[PATH_MAX];
static char result[1024 * 1024];

int support_enter_scratch(void **state)
{
    const char *parent = getenv("TMPDIR");

    (void)state;
    snprintf(scratch, sizeof scratch, "%s/usagelog-test-XXXXXX", parent ? parent : "/tmp");
    return sodium_init() >= 0 && mkdtemp(scratch) ? chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int support_leave_scratch(void **state)
{
    (void)state;
    return chdir("/") == 0 ? nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS) : -1;
}

void support_write_file(const char *path, const char *content)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    assert_true(fd >= 0);
    assert_int_equal(file_write_all(fd, text_from(content)), 0);
    close(fd);
}

const char *support_read_file(const char *path)
{
    struct file_content content;

    assert_int_equal(file_read(AT_FDCWD, path, 0, sizeof result - 1, &content), 0);
    support_string(file_content_text(&content));
    file_content_free(&content);
    return result;
}

const char *support_string(struct text text)
{
    assert_true(text_copy(text, result, sizeof result));
    return result;
}

void support_load_schema(struct schema *schema)
{
    struct problem problem;

    if (!schema_file_load(schema, SOURCE_ROOT "/data/events.json", &problem))
        fail_msg("%s", problem.text);
}

uint32_t support_random(uint64_t *seed, uint32_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % bound;
}

void support_assert_contains(const char *string, const char *part, const char *file, int line)
{
    if (strstr(string, part))
        return;
    print_error("\"%s\" lacks \"%s\"\n", string, part);
    _fail(file, line);
}
