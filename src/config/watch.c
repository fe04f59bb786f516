#include "config/watch.h"

#include <sodium.h>
#include <string.h>
#include <sys/stat.h>

#include "config/settings.h"

enum { LOOK_EVERY_MS = 1000 };

static void add_file(crypto_generichash_state *state, const char *path)
{
    struct stat file;

    if (stat(path, &file) != 0)
        file = (struct stat){0};
    uint64_t state_of_file[] = {file.st_dev, file.st_ino, (uint64_t)file.st_size,
                                (uint64_t)file.st_ctim.tv_sec, (uint64_t)file.st_ctim.tv_nsec};
    crypto_generichash_update(state, (const unsigned char *)state_of_file, sizeof state_of_file);
}

/*
 * Hashes the identities, sizes and times of the env file, and of the key file and schema that it
 * names now. After a failed reload those may differ from the ones in use.
 */
static uint64_t hash_files(const char *env_file)
{
    crypto_generichash_state state;
    unsigned char hash[crypto_generichash_BYTES_MIN];
    struct settings settings;
    struct problem problem;
    uint64_t result;

    crypto_generichash_init(&state, NULL, 0, sizeof hash);
    add_file(&state, env_file ? env_file : SETTINGS_DEFAULT_ENV_FILE);
    if (settings_load(&settings, env_file, NULL, &problem)) {
        add_file(&state, settings.secret_key_file);
        add_file(&state, settings.schema_path);
    }
    sodium_memzero(&settings, sizeof settings);
    crypto_generichash_final(&state, hash, sizeof hash);
    memcpy(&result, hash, sizeof result);
    return result;
}

void watch_start(struct watch *watch, const char *env_file)
{
    uint64_t hash = hash_files(env_file);

    *watch = (struct watch){.env_file = env_file, .seen = hash, .reported = hash};
}

bool watch_has_change(struct watch *watch, int64_t now_ms)
{
    uint64_t before = watch->seen;

    if (now_ms - watch->looked_at_ms < LOOK_EVERY_MS)
        return false;
    watch->looked_at_ms = now_ms;
    watch->seen = hash_files(watch->env_file);
    if (watch->seen != before || watch->seen == watch->reported)
        return false;
    watch->reported = watch->seen;
    return true;
}
