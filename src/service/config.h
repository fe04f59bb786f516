/*
 * The pool's whole configuration: settings, keys and schema, read and checked in one step. It holds
 * no pointer, so the master can hand a worker exactly what it has checked.
 */
#pragma once

#include "config/keys.h"
#include "events/schema_file.h"
#include "fastcgi/allowlist.h"
#include "limits/redis_url.h"

struct config {
    struct settings settings;
    struct keys keys;       /* hosted only */
    struct redis_url redis; /* hosted only */
    struct allowlist peers;
    size_t schema_length;
    char schema_source[SCHEMA_FILE_MAX_BYTES]; /* last, so that only its used part is copied */
};

/*
 * Reads the env file, the keys and the schema, and warns of likely mistakes. Returns NULL on
 * failure. `running` is NULL at the start. At a reload it is the settings in force, and those that
 * need a restart keep their values from it.
 */
struct config *config_load(const char *env_file, const struct settings *running,
                           struct problem *problem);

/* How many bytes of a config are in use. */
size_t config_size(const struct config *config);

MUST_CHECK bool config_parse_schema(const struct config *config, struct schema *schema,
                                    struct problem *problem);

bool config_uses_redis(const struct config *config);

void config_free(struct config *config);
