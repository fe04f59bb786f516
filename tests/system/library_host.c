/*
 * A program that stresses libusagelog, for test_library.py. It prints how many lines it wrote.
 * Usage: library_host LOG
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <usagelog.h>

enum {
    THREADS = 4,
    BURST_EVENTS = 10,
    FORKS = 20,
    LOCKINGS = 300,
    CHILD_EVENTS = 50,
    CHILD_PATIENCE_SECONDS = 20
};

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
        for (int i = 0; i < BURST_EVENTS; i++)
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

/* Locks the log again and again, as another writer would. It must not grow while it is locked. */
static void contend(const char *path)
{
    int fd = open(path, O_RDONLY);

    for (int i = 0; i < LOCKINGS; i++, usleep(200)) {
        flock(fd, LOCK_EX);
        off_t size = lseek(fd, 0, SEEK_END);
        usleep(50);
        if (size < 0 || lseek(fd, 0, SEEK_END) != size)
            abort();
        flock(fd, LOCK_UN);
    }
    close(fd);
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];

    if (argc != 2)
        return EXIT_FAILURE;
    written += emit();
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, emit_until_cancelled, NULL);
    for (int i = 0; i < FORKS; i++)
        if (fork() == 0)
            _exit(run_child());
    contend(argv[1]);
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
