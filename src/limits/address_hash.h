/* The hashes under which Redis counts the new logs of a visitor's address, and of its network. */
#pragma once

#include "config/keys.h"
#include "limits/protocol.h"

/*
 * Sets the question's `address`, and for IPv6 also its `network` and `network_shares`. If `address`
 * is not an IP address they all stay zero, so all such visitors share one limit.
 */
void address_hash_set(struct question *question, struct text address,
                      const unsigned char key[static KEYS_DERIVED_BYTES]);
