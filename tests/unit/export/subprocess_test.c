#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "export/subprocess.h"
#include "unit/support.h"

static int run_script(const char *script, int64_t timeout_ms, int *status)
{
    char *arguments[] = {(char[]){"sh"}, (char[]){"-c"}, (char *)script, NULL};
    char output[64], errors[64];
    struct time_limit time_limit = {.deadline_ms = clock_now_ms() + timeout_ms, .stop_fd = -1};
    struct subprocess process = {.arguments = arguments,
                                 .environment = environ,
                                 .input = subprocess_make_file(),
                                 .attachment = subprocess_make_file(),
                                 .output = BUFFER_OVER(output),
                                 .errors = BUFFER_OVER(errors)};
    int error = subprocess_run(&process, &time_limit);

    close(process.input);
    close(process.attachment);
    *status = process.status;
    return error;
}

TEST(a_program_that_closes_its_output_is_still_awaited)
{
    int status;

    assert_int_equal(run_script("exec >&-; sleep 0.05; exit 7", 30000, &status), 0);
    assert_int_equal(WEXITSTATUS(status), 7);
}

TEST(a_program_that_closes_its_output_is_still_killed_at_the_deadline)
{
    int status;

    assert_int_equal(run_script("exec sleep 20 >&-", 300, &status), ETIMEDOUT);
    assert_true(WIFSIGNALED(status));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_that_closes_its_output_is_still_awaited),
        cmocka_unit_test(a_program_that_closes_its_output_is_still_killed_at_the_deadline),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
