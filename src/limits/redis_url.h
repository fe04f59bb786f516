/* REDIS_URL. The struct holds no pointer and no stray bytes, so it can be copied and compared. */
#pragma once

#include "base/address.h"
#include "base/buffer.h"
#include "config/settings.h"

enum { REDIS_URL_MAX_HOSTS = 8, REDIS_URL_PART_BYTES = 512 };

enum redis_url_kind { REDIS_URL_HOST, REDIS_URL_SOCKET, REDIS_URL_SENTINELS };

struct redis_url {
    enum redis_url_kind kind;
    bool uses_tls;
    char user[REDIS_URL_PART_BYTES];
    char password[REDIS_URL_PART_BYTES];
    char name[REDIS_URL_PART_BYTES]; /* the socket's path, or the master's name at the Sentinels */
    struct host_port hosts[REDIS_URL_MAX_HOSTS];
    size_t host_count;
    uint64_t database;
    struct authorities authorities;
};

/* The problem repeats nothing of the URL, which may hold a password. */
MUST_CHECK bool redis_url_parse(struct redis_url *url, const char *source, struct problem *problem);

/* REDIS_URL, with the authorities that the settings name. */
MUST_CHECK bool redis_url_from_settings(struct redis_url *url, const struct settings *settings,
                                        struct problem *problem);

/* The URL without its user and password. */
void redis_url_describe(const struct redis_url *url, struct buffer *description);
