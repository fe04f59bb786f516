#include "base/address.h"

#include <arpa/inet.h>

#define HOST_BYTES TEXT_ALPHANUMERIC "-._:%"

enum { IPV4_OFFSET = 12, IPV4_BITS = 32, IPV6_BITS = 128, LOOPBACK_NETWORK = 127 };

bool address_parse_host_port(struct host_port *address, struct text text, uint16_t default_port)
{
    bool bracketed = text_skip(&text, TEXT("["));
    uint64_t port = default_port;

    if (bracketed && !memchr(text.data, ']', text.length))
        return false;
    struct text host = text_take(&text, bracketed ? ']' : ':');
    if (text.length > 0 &&
        ((bracketed && !text_skip(&text, TEXT(":"))) || !text_to_number(text, &port)))
        return false;
    address->port = (uint16_t)port;
    return port > 0 && port <= UINT16_MAX && text_is_made_of(host, HOST_BYTES) &&
           text_copy(host, address->host, sizeof address->host);
}

static void map_ipv4(struct in6_addr *ip, const struct in_addr *ipv4)
{
    *ip = (struct in6_addr){.s6_addr = {[10] = 0xff, [11] = 0xff}};
    memcpy(ip->s6_addr + IPV4_OFFSET, ipv4, sizeof *ipv4);
}

bool address_parse_ip(struct in6_addr *ip, struct text text)
{
    char string[INET6_ADDRSTRLEN];
    struct in_addr ipv4;

    if (!text_copy(text_take(&text, '%'), string, sizeof string))
        return false;
    if (inet_pton(AF_INET, string, &ipv4) != 1)
        return inet_pton(AF_INET6, string, ip) == 1;
    map_ipv4(ip, &ipv4);
    return true;
}

bool address_get_ip(struct in6_addr *ip, const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET)
        map_ipv4(ip, &((const struct sockaddr_in *)address)->sin_addr);
    else if (address->ss_family == AF_INET6)
        *ip = ((const struct sockaddr_in6 *)address)->sin6_addr;
    return address->ss_family == AF_INET || address->ss_family == AF_INET6;
}

bool address_parse_range(struct ip_range *range, struct text text)
{
    bool has_bits = memchr(text.data, '/', text.length) != NULL;
    struct text ip = text_take(&text, '/');
    unsigned width = memchr(ip.data, ':', ip.length) ? IPV6_BITS : IPV4_BITS;
    uint64_t bits = width;

    if (has_bits && (!text_to_number(text, &bits) || bits > width))
        return false;
    range->bits = IPV6_BITS - width + (unsigned)bits;
    return address_parse_ip(&range->ip, ip);
}

bool address_is_in_range(const struct in6_addr *ip, const struct ip_range *range)
{
    unsigned bytes = range->bits / 8;
    unsigned rest = range->bits % 8;

    return memcmp(ip, &range->ip, bytes) == 0 &&
           (rest == 0 || (ip->s6_addr[bytes] ^ range->ip.s6_addr[bytes]) >> (8 - rest) == 0);
}

bool address_is_loopback(const struct in6_addr *ip)
{
    return IN6_IS_ADDR_LOOPBACK(ip) ||
           (IN6_IS_ADDR_V4MAPPED(ip) && ip->s6_addr[IPV4_OFFSET] == LOOPBACK_NETWORK);
}

bool address_from_path(struct sockaddr_un *address, const char *path)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    return text_copy(text_from(path), address->sun_path, sizeof address->sun_path);
}
