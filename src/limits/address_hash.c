#include "limits/address_hash.h"

#include <sodium.h>

#include "base/address.h"

enum {
    /*
     * One subscriber has a whole /64, so that counts as one address. A subscriber can often get a
     * /48 too, but a campus may share one, so a /48 has the limit of three addresses.
     */
    IPV6_ADDRESS_BYTES = 8,
    IPV6_NETWORK_BYTES = 6,
    IPV6_NETWORK_SHARES = 3,
    IPV4_BYTES = 4,
};

/*
 * If the IPv6 address embeds an IPv4 one, replaces it with that. ISATAP addresses are left alone,
 * because their owner can choose the embedded part freely.
 */
static void unwrap_ipv4(struct in6_addr *ip)
{
    static const struct {
        unsigned char prefix[12];
        unsigned char prefix_length, offset;
        unsigned char inverted;
    } forms[] = {
        {{0}, 12, 12, 0},                      /* compatible */
        {{[8] = 0xff, 0xff}, 12, 12, 0},       /* translated */
        {{0x00, 0x64, 0xff, 0x9b}, 12, 12, 0}, /* NAT64 */
        {{0x20, 0x02}, 2, 2, 0},               /* 6to4 */
        {{0x20, 0x01}, 4, 12, 0xff},           /* Teredo */
    };
    struct in6_addr mapped = {.s6_addr = {[10] = 0xff, 0xff}};

    if (IN6_IS_ADDR_UNSPECIFIED(ip) || IN6_IS_ADDR_LOOPBACK(ip))
        return;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (memcmp(ip->s6_addr, forms[i].prefix, forms[i].prefix_length) != 0)
            continue;
        for (size_t byte = 0; byte < IPV4_BYTES; byte++)
            mapped.s6_addr[sizeof mapped - IPV4_BYTES + byte] =
                ip->s6_addr[forms[i].offset + byte] ^ forms[i].inverted;
        *ip = mapped;
        return;
    }
}

/* This hash has a key, because anyone could otherwise find an address by trying them all. */
static union window_hash hash_prefix(const unsigned char key[static KEYS_DERIVED_BYTES],
                                     const struct in6_addr *ip, size_t length)
{
    union window_hash hash;

    crypto_generichash(hash.bytes, sizeof hash.bytes, ip->s6_addr, length, key, KEYS_DERIVED_BYTES);
    return hash;
}

void address_hash_set(struct question *question, struct text address,
                      const unsigned char key[static KEYS_DERIVED_BYTES])
{
    struct in6_addr ip = {0};

    if (!address_parse_ip(&ip, address))
        return;
    unwrap_ipv4(&ip);
    if (IN6_IS_ADDR_V4MAPPED(&ip)) {
        question->address = hash_prefix(key, &ip, sizeof ip);
        return;
    }
    question->address = hash_prefix(key, &ip, IPV6_ADDRESS_BYTES);
    question->network = hash_prefix(key, &ip, IPV6_NETWORK_BYTES);
    question->network_shares = IPV6_NETWORK_SHARES;
}
