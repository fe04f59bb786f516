#include "fastcgi/allowlist.h"

bool allowlist_parse(struct allowlist *list, struct text text, struct problem *problem)
{
    list->count = 0;
    while (text.length > 0) {
        struct text range = text_trim(text_take(&text, ','));
        if (list->count == ALLOWLIST_MAX_RANGES ||
            !address_parse_range(&list->ranges[list->count++], range))
            return FAIL(problem,
                        "FCGI_WEB_SERVER_ADDRS must list up to %d IP addresses or ranges, such as "
                        "10.0.0.7 or 10.42.0.0/16, with commas between them",
                        ALLOWLIST_MAX_RANGES);
    }
    return true;
}

/* A host that connects to an address of its own does so from that address. */
static bool is_own_host(const struct in6_addr *peer, int fd)
{
    struct sockaddr_storage local = {0};
    socklen_t length = sizeof local;
    struct in6_addr ip;

    return address_is_loopback(peer) ||
           (getsockname(fd, (struct sockaddr *)&local, &length) == 0 &&
            address_get_ip(&ip, &local) && IN6_ARE_ADDR_EQUAL(peer, &ip));
}

enum peer_kind allowlist_judge(const struct allowlist *list, const struct in6_addr *peer, int fd)
{
    for (size_t i = 0; i < list->count; i++)
        if (address_is_in_range(peer, &list->ranges[i]))
            return PEER_WEB_SERVER;
    if (list->count == 0 && address_is_loopback(peer))
        return PEER_WEB_SERVER;
    return is_own_host(peer, fd) ? PEER_OWN_HOST : PEER_STRANGER;
}

bool allowlist_permits(enum peer_kind peer_kind, struct text path)
{
    static const char *const probes[] = {"healthz", "readyz", "metrics"};
    struct text name = path;

    if (peer_kind != PEER_OWN_HOST)
        return peer_kind == PEER_WEB_SERVER;
    while (path.length > 0)
        name = text_take(&path, '/');
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        if (text_equals(name, text_from(probes[i])))
            return true;
    return false;
}
