#include "events/reader.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "events/line.h"
#include "unit/support.h"

enum { LINES = 400, LONGEST_BYTES = 3 * READER_BUFFER_BYTES };

static struct reader reader;

static size_t random_length(uint64_t *seed)
{
    static const uint32_t bounds[] = {2, 200, 2 * LINE_MAX_BYTES, 2 * LINE_MAX_BYTES,
                                      LONGEST_BYTES};

    return support_random(seed, bounds[support_random(seed, COUNT_OF(bounds))]);
}

/* Line N is made of the Nth letter. */
static struct text make_line(size_t number, size_t length)
{
    static char line[LONGEST_BYTES + 1];

    memset(line, 'a' + (int)(number % 26), length);
    line[length] = '\n';
    return (struct text){line, length};
}

TEST(lines_of_any_length_come_whole_or_too_long_and_with_their_offset)
{
    int fd = memfd_create("log", 0);
    uint64_t seed = 1;
    struct text line;
    off_t place = 0;

    for (size_t i = 0; i < LINES; i++) {
        line = make_line(i, random_length(&seed));
        assert_int_equal(file_write_all(fd, (struct text){line.data, line.length + 1}), 0);
    }
    seed = 1;
    reader_start(&reader, fd, lseek(fd, 0, SEEK_END) - 1); /* the last line lacks its end */
    for (size_t i = 0; i < LINES - 1; i++) {
        struct text written = make_line(i, random_length(&seed));
        assert_true(reader_next(&reader, &line));
        assert_true(text_equals(line, written) ||
                    (written.length > line.length && line.length > LINE_MAX_BYTES + 4));
        assert_int_equal(reader.line_start, place);
        place += (off_t)written.length + 1;
        assert_int_equal(reader.line_end, place);
    }
    assert_false(reader_next(&reader, &line));
    assert_int_equal(reader.error, 0);
    close(fd);
}

TEST(a_long_line_whose_end_starts_a_read_is_still_too_long)
{
    int fd = memfd_create("log", 0);
    struct text line = make_line(0, READER_BUFFER_BYTES);

    assert_int_equal(file_write_all(fd, (struct text){line.data, line.length + 1}), 0);
    reader_start(&reader, fd, READER_BUFFER_BYTES + 1);
    assert_true(reader_next(&reader, &line));
    /* The line is still too long after the parser strips a BOM (3 bytes) and a CR. */
    assert_true(line.length > LINE_MAX_BYTES + 4);
    close(fd);
}

TEST(a_failed_read_is_not_the_end_of_the_log)
{
    struct text line;

    reader_start(&reader, -1, 10);
    assert_false(reader_next(&reader, &line));
    assert_int_equal(reader.error, EBADF);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_of_any_length_come_whole_or_too_long_and_with_their_offset),
        cmocka_unit_test(a_long_line_whose_end_starts_a_read_is_still_too_long),
        cmocka_unit_test(a_failed_read_is_not_the_end_of_the_log),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
