/* What is asked of Redis, which is always one script, and the ways in which that can fail. */
#pragma once

#include "base/buffer.h"

/* The longest wait for a call. It leaves room within the 250 ms that Redis may add to a request. */
enum { SCRIPT_TIMEOUT_MS = 200 };

enum redis_fault {
    REDIS_FAULT_NONE,
    REDIS_FAULT_AWAY,           /* no connection can be made, or it was closed */
    REDIS_FAULT_SLOW,           /* no answer in time, or it is loading or busy */
    REDIS_FAULT_CROWDED,        /* it has all the clients that it allows */
    REDIS_FAULT_PROTECTED,      /* it takes no client from another host */
    REDIS_FAULT_TLS,            /* the handshake failed */
    REDIS_FAULT_UNTRUSTED,      /* its certificate */
    REDIS_FAULT_LOGIN,          /* it wants another user or password */
    REDIS_FAULT_DENIED,         /* the user may not use a key or a command */
    REDIS_FAULT_DATABASE,       /* it has no database of that number */
    REDIS_FAULT_SENTINEL_LOGIN, /* a Sentinel lacks the user, or denies it the question */
    REDIS_FAULT_NO_MASTER,      /* the Sentinels do not know the name */
    REDIS_FAULT_FULL,           /* out of memory */
    REDIS_FAULT_CANNOT_SAVE,    /* it takes no writes while its dumps fail */
    REDIS_FAULT_READ_ONLY,      /* a replica, or a master that lacks its replicas */
    REDIS_FAULT_MIGRATING,      /* the keys' slot is between two nodes */
    REDIS_FAULT_CLUSTER_DOWN,   /* no node serves the keys' slot */
    REDIS_FAULT_SCATTERED, /* the keys are in several slots, and only the prefix can mend that */
    REDIS_FAULT_REFUSED,   /* any other error, or a reply that makes no sense */
};

/* The script's keys, without the prefix, and then its arguments. All of it is borrowed. */
struct script_words {
    const struct text *words;
    size_t count;
    size_t key_count;
};

struct redis_script {
    struct text source; /* it must return a string */

    /* With its braces. In a cluster it goes between the prefix and every key's name. */
    const char *hash_tag;

    /*
     * The trial is a call that changes nothing, and fails wherever a real call would. A new
     * connection is used only once the trial has succeeded on it. It must name the same keys as a
     * call for a new log, because we recognise a cluster by its refusal of keys that are in
     * different slots.
     */
    struct script_words trial;
};
