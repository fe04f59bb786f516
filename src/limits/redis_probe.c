#include "limits/redis_probe.h"

#include <signal.h>
#include <sodium.h>

#include "limits/redis_client.h"

bool redis_probe(const struct settings *settings, struct problem *problem)
{
    struct redis_url url;
    struct redis_client *client = NULL;
    void (*earlier)(int) = signal(SIGPIPE, SIG_IGN); /* hiredis sends with write() */

    if (redis_url_parse(&url, settings->redis_url, problem))
        client = redis_client_connect(&url, settings->redis_prefix, problem);
    bool usable = client != NULL;
    redis_client_free(client);
    signal(SIGPIPE, earlier);
    sodium_memzero(&url, sizeof url);
    return usable;
}
