#include "service/refused_days.h"

#include "store/refused.h"

enum {
    COUNT_BITS = 48,
    GATHER_MS = 20000, /* so that the root is current within a minute, even after one failure */
};

static int day_in(uint64_t slot)
{
    return (int)(slot >> COUNT_BITS);
}

static uint64_t count_in(uint64_t slot)
{
    return slot & ((UINT64_C(1) << COUNT_BITS) - 1);
}

void refused_days_add(struct refused_days *days, int day, uint64_t batches)
{
    atomic_ullong *slot = &days->slots[day % REFUSED_DAYS_KEPT];
    unsigned long long old = atomic_load(slot);
    uint64_t empty = (uint64_t)day << COUNT_BITS;

    while (day != DATE_NONE &&
           !atomic_compare_exchange_weak(slot, &old, (day_in(old) == day ? old : empty) + batches))
        continue;
}

static bool has_any(struct refused_days *days)
{
    for (size_t i = 0; i < REFUSED_DAYS_KEPT; i++)
        if (atomic_load(&days->slots[i]) != 0)
            return true;
    return false;
}

/* A count leaves its slot before it is written, so that no two workers write it. */
static void *write_all(void *subject)
{
    struct refused_writer *writer = subject;
    struct root root;

    root_init(&root, writer->root);
    int error = root_refresh(&root);
    for (size_t i = 0; !error && i < REFUSED_DAYS_KEPT; i++) {
        uint64_t slot = atomic_exchange(&writer->days->slots[i], 0);
        error = slot == 0 ? 0 : refused_add(&root, day_in(slot), count_in(slot));
        if (error)
            refused_days_add(writer->days, day_in(slot), count_in(slot));
    }
    root_close(&root);
    return NULL;
}

void refused_writer_tick(struct refused_writer *writer, const struct settings *settings,
                         int64_t now_ms)
{
    if (writer->has_thread && pthread_tryjoin_np(writer->thread, NULL) != 0)
        return;
    writer->has_thread = false;
    if (!has_any(writer->days)) {
        writer->due_ms = 0;
    } else if (writer->due_ms == 0) {
        writer->due_ms = now_ms + GATHER_MS;
    } else if (now_ms >= writer->due_ms) {
        writer->due_ms = 0;
        memcpy(writer->root, settings->root, sizeof writer->root);
        writer->has_thread = pthread_create(&writer->thread, NULL, write_all, writer) == 0;
    }
}

void refused_writer_finish(struct refused_writer *writer, const struct settings *settings)
{
    if (writer->has_thread)
        pthread_join(writer->thread, NULL);
    writer->has_thread = false;
    memcpy(writer->root, settings->root, sizeof writer->root);
    if (has_any(writer->days))
        write_all(writer);
}
