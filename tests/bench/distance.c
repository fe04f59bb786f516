/*
 * Puts a server on loopback some way off: distance LISTEN_PORT SERVER_PORT MICROSECONDS.
 * All that a client sends is held for that long. Replies pass at once, so that is the round trip.
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { MAX_HELD = 256, PACKET_BYTES = 16 * 1024 };

static struct packet {
    int64_t due_us;
    ssize_t length;
    char bytes[PACKET_BYTES];
} held[MAX_HELD], reply;

static int64_t now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void receive(int fd, struct packet *packet, int64_t delay_us)
{
    packet->length = read(fd, packet->bytes, sizeof packet->bytes);
    packet->due_us = now_us() + delay_us;
    if (packet->length <= 0)
        _exit(EXIT_SUCCESS);
}

static void pass_on(int fd, const struct packet *packet)
{
    if (write(fd, packet->bytes, (size_t)packet->length) != packet->length)
        _exit(EXIT_FAILURE);
}

static void relay(int client, int server, int64_t delay_us)
{
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    for (size_t first = 0, end = 0;;) {
        int64_t left_us = first < end ? held[first % MAX_HELD].due_us - now_us() : 999999;
        struct pollfd ends[] = {{client, end - first < MAX_HELD ? POLLIN : 0, 0},
                                {server, POLLIN, 0}};

        if (left_us <= 0) {
            pass_on(server, &held[first++ % MAX_HELD]);
            continue;
        }
        ppoll(ends, 2, &(struct timespec){.tv_nsec = left_us * 1000}, NULL);
        if (ends[0].revents)
            receive(client, &held[end++ % MAX_HELD], delay_us);
        if (ends[1].revents) {
            receive(server, &reply, 0);
            pass_on(client, &reply);
        }
    }
}

static struct sockaddr_in on_loopback(const char *port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)strtol(port, NULL, 10)),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_FAILURE;
    struct sockaddr_in here = on_loopback(argv[1]);
    struct sockaddr_in there = on_loopback(argv[2]);
    int listener = socket(AF_INET, SOCK_STREAM, 0);

    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&here, sizeof here) != 0 || listen(listener, 16) != 0)
        return EXIT_FAILURE;
    signal(SIGCHLD, SIG_IGN);
    fputs("listening\n", stderr);
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
        if (fork() != 0)
            continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        int server = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(server, (struct sockaddr *)&there, sizeof there) == 0)
            relay(client, server, strtol(argv[3], NULL, 10));
        _exit(EXIT_FAILURE);
    }
    return EXIT_FAILURE;
}
