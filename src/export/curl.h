/*
 * One POST through the system's curl, so that TLS is the system's and no program of ours links it.
 * Its arguments never vary and its environment is a short list: all else is on standard input.
 */
#pragma once

#include "export/collection.h"
#include "export/subprocess.h"

struct curl_answer {
    uint64_t status;
    struct text retry_after; /* that header's value; empty if there is none */
    struct text body;        /* as much as fits */
    char storage[32 * 1024];
};

/* True if an HTTP answer came, whatever its status. The payload is one line of JSON. */
MUST_CHECK bool curl_post(const struct collection *collection, struct text payload,
                          struct patience *patience, struct curl_answer *answer,
                          struct problem *problem);
