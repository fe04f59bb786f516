/* A host of libusagelog that is hard on it, for test_library.py. Prints how many lines it wrote. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <usagelog.h>

enum { THREADS = 4, FORKS = 20, CHILD_EVENTS = 50, CHILD_PATIENCE_SECONDS = 20 };

static atomic_long written;

static int emit(void)
{
    errno = EDOM;
    enum usagelog_result result =
        usagelog_record("view_opened", &(struct usagelog_field){"view", "graph"}, 1);
    if (errno != EDOM)
        abort();
    return result == USAGELOG_WRITTEN;
}

static void *emit_until_cancelled(__attribute__((unused)) void *nothing)
{
    for (;; usleep(50))
        written += emit();
}

static int run_child(void)
{
    int count = 0;

    alarm(CHILD_PATIENCE_SECONDS);
    for (int i = 0; i < CHILD_EVENTS; i++)
        count += emit();
    return count;
}

int main(void)
{
    pthread_t threads[THREADS];

    written += emit();
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, emit_until_cancelled, NULL);
    for (int i = 0; i < FORKS; i++)
        if (fork() == 0)
            _exit(run_child());
    for (int i = 0; i < THREADS; i++) {
        pthread_cancel(threads[i]);
        pthread_join(threads[i], NULL);
    }
    for (int status; wait(&status) > 0; written += WEXITSTATUS(status))
        if (!WIFEXITED(status))
            return EXIT_FAILURE;
    written += emit();
    printf("%ld\n", (long)written);
    return EXIT_SUCCESS;
}
