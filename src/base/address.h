/* Network addresses, as settings and FastCGI parameters spell them. */
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/text.h"

enum { ADDRESS_HOST_BYTES = 256 };

struct host_port {
    char host[ADDRESS_HOST_BYTES];
    uint16_t port;
};

struct ip_range {
    struct in6_addr ip;
    unsigned bits; /* how many of its first bits an address must share */
};

/* host:port or [IPv6]:port. The port may be left out unless `default_port` is 0. */
MUST_CHECK bool address_parse_host_port(struct host_port *address, struct text text,
                                        uint16_t default_port);

/* Either family. IPv4 becomes its mapped IPv6 form, so that all addresses compare alike. */
MUST_CHECK bool address_parse_ip(struct in6_addr *ip, struct text text);
MUST_CHECK bool address_get_ip(struct in6_addr *ip, const struct sockaddr_storage *address);

/* An address alone, or CIDR's address/bits. */
MUST_CHECK bool address_parse_range(struct ip_range *range, struct text text);

bool address_is_in_range(const struct in6_addr *ip, const struct ip_range *range);
bool address_is_loopback(const struct in6_addr *ip);

/* False if the path is too long for a socket. */
MUST_CHECK bool address_from_path(struct sockaddr_un *address, const char *path);
