/* Who may connect over TCP: FCGI_WEB_SERVER_ADDRS. */
#pragma once

#include "base/address.h"
#include "base/problem.h"

enum { ALLOWLIST_MAX_RANGES = 64 };

/* An empty list allows loopback alone. */
struct allowlist {
    struct ip_range ranges[ALLOWLIST_MAX_RANGES];
    size_t count;
};

enum peer_kind {
    PEER_WEB_SERVER,
    PEER_OWN_HOST, /* not listed, so it may only ask how the pool is, as `usagelog ping` does */
    PEER_STRANGER,
};

MUST_CHECK bool allowlist_parse(struct allowlist *list, struct text text, struct problem *problem);

/* Of `peer`, which is at the other end of the connection `fd`. */
enum peer_kind allowlist_judge(const struct allowlist *list, const struct in6_addr *peer, int fd);

bool allowlist_permits(enum peer_kind peer_kind, struct text path);
