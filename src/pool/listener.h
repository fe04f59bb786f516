/* The pool's socket. We bind it ourselves: libfcgi would unlink a live one, and has no IPv6. */
#pragma once

#include <sys/stat.h>

#include "service/config.h"

struct listener {
    int fd; /* -1 until it is open */
    bool inherited;
    struct sockaddr_storage address;
    socklen_t address_length;
    gid_t group;
    struct stat file; /* of the socket that we made, to know that it is still ours */
};

/* Turns USAGE_LISTEN into an address. */
MUST_CHECK bool listener_resolve(struct listener *listener, const char *listen,
                                 struct problem *problem);

/* Takes systemd's socket if there is one, and checks the settings. It makes nothing. */
MUST_CHECK bool listener_plan(struct listener *listener, const struct config *config,
                              struct problem *problem);

/* Binds as planned. A socket that another pool is serving is left alone, and is a failure. */
MUST_CHECK bool listener_open(struct listener *listener, struct problem *problem);

/* A connection that does not block, or -1 with errno; EACCES for a peer that is not allowed. */
MUST_CHECK int listener_accept(const struct listener *listener, const struct config *config,
                               enum peer_kind *peer_kind);

/* For the master: closes the socket, and removes its file if it is ours. */
void listener_remove(struct listener *listener);
