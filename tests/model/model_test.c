/*
 * Once a day is over, its figures depend only on the events that were acknowledged.
 *
 * Each seed plays one history of a site: posts over many days, reclaim with any rules, erasing,
 * kills, lasting edits of the schema, and mistaken ones that are undone. Now and then it compares
 * every figure with tests/model/model.h. MODEL_FIRST_SEED and MODEL_SEEDS choose other histories.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "events/line.h"
#include "events/schema_file.h"
#include "model/compare.h"
#include "model/machine.h"
#include "retention/reclaim.h"
#include "session/day_tracker.h"
#include "store/erase.h"
#include "store/note.h"
#include "store/refused.h"
#include "unit/support.h"

enum { DEFAULT_SEEDS = 25, ACTIONS = 250, MAX_BROWSERS = 14, MINUTE = 60, HOUR = 60 * MINUTE };

static const struct settings settings = {
    .hosted = true, .history = true, .root = ".", .max_log_bytes = 1 << 20};

/* What a visitor's browser holds, and what is true of its log. */
struct browser {
    struct log_id id;
    struct visitor_days days;
    int visitor; /* MODEL_ANY until its first post */

    bool has_log;
    int visit;
    time_t oldest, latest, unbroken_since;
    off_t bytes;
    /* This visitor's events from this index of the model on are still in the log. */
    size_t first_event;
};

struct sealed_reading {
    struct tally tally;
    struct history by[HISTORY_UNIT_COUNT];
};

struct site {
    uint64_t seed;
    struct root root;
    struct schema schema;
    struct day_tracker day_tracker;
    struct browser browsers[MAX_BROWSERS];
    uint32_t browser_count;
    uint64_t threshold;

    struct model model;
    bool is_taken[MODEL_MAX_DAYS];    /* some of its logs are taken, but not in the ledger */
    bool was_followed[MODEL_FUNNELS]; /* a reclaim has saved a ledger with this funnel */
    struct sealed_reading sealed;     /* the latest, unless a schema edit may alter it */
};

static uint32_t pick(struct site *site, size_t bound)
{
    return support_random(&site->seed, (uint32_t)bound);
}

#define PICK(site, ...)                                                                            \
    ((uint64_t[]){__VA_ARGS__}[pick(site, sizeof(uint64_t[]){__VA_ARGS__} / sizeof(uint64_t))])

static int day_of(time_t time)
{
    return (int)(time / DATE_DAY_SECONDS);
}

static bool is_in_visit(const struct browser *browser, time_t time)
{
    return browser->has_log && day_of(time) == day_of(browser->latest) &&
           time - browser->latest <= 30 * MINUTE;
}

static void forget_sealed(struct site *site)
{
    for (size_t i = 0; i < HISTORY_UNIT_COUNT; i++)
        history_free(&site->sealed.by[i]);
    tally_free(&site->sealed.tally);
}

/* Posting */

static void pass_time(struct site *site)
{
    time_t to_midnight = DATE_DAY_SECONDS - machine_now % DATE_DAY_SECONDS;

    machine_now += (time_t)PICK(site, 1, 20, 5 * MINUTE, 12 * MINUTE, 30 * MINUTE, 30 * MINUTE + 1,
                                3 * HOUR, 20 * HOUR, 24 * HOUR, 9 * 24 * HOUR,
                                (uint64_t)MAX(to_midnight - 5 * MINUTE, 0), (uint64_t)to_midnight);
}

static void add_event(struct site *site, const struct browser *browser, time_t time,
                      struct buffer *lines)
{
    static const char *const names[] = {"opened", "engaged", "loaded", "failed"};
    struct model *model = &site->model;
    struct model_kind kind = {(int)PICK(site, OPENED, OPENED, ENGAGED, LOADED, LOADED, FAILED), 0,
                              0};
    bool has_size = kind.type == LOADED && model->edits & EDIT_ADD_SIZE;
    struct line_stamp stamp = {0};

    kind.value = (int)pick(site, kind.type <= ENGAGED && model->edits & EDIT_MERGE_C ? 2 : 3);
    kind.is_large = has_size && pick(site, 3) == 0;
    model->events[model->event_count++] =
        (struct model_event){kind, day_of(time), browser->visitor, browser->visit};
    line_stamp_set_time(&stamp, time);
    buffer_printf(lines, "ts=%s event=%s schema_version=1 run_id=3fa9c21e %s=%c%s\n", stamp.time,
                  names[kind.type], kind.type <= ENGAGED ? "view" : "kind", 'a' + kind.value,
                  !has_size       ? ""
                  : kind.is_large ? " size=large"
                                  : " size=unknown");
}

/* Appends a batch, and updates the visitor's dates, in the same way as the pool. */
static void write_batch(struct site *site, struct browser *browser, struct text lines, int day)
{
    const struct timespec now[] = {{.tv_sec = machine_now}, {.tv_sec = machine_now}};
    struct log log;

    log_init(&log, &site->root, log_place_of(&browser->id));
    assert_int_equal(log_acquire(&log, LOG_CREATE, 0), 0);
    if (log.status.st_size == 0 && visitor_days_known(&browser->days))
        assert_int_equal(note_write(&log, &browser->days), 0);
    assert_int_equal(log_append(&log, lines, settings.max_log_bytes), 0);
    day_tracker_add_batch(&site->day_tracker, &(struct keyring){0},
                          &(struct written_batch){&log, &site->schema, lines, day, day},
                          &browser->days);
    assert_int_equal(futimens(log.fd, now), 0);
    browser->bytes = log.status.st_size;
    log_close(&log);
}

/* Posts a batch. One in four is stamped by a host whose clock is two minutes behind. */
static void post(struct site *site, struct browser *browser)
{
    char storage[1024];
    struct buffer lines = BUFFER_OVER(storage);
    time_t behind = (time_t)PICK(site, 0, 0, 0, 2 * MINUTE);
    time_t time = machine_now - MIN(behind, machine_now % DATE_DAY_SECONDS);

    if (browser->visitor == MODEL_ANY)
        browser->visitor = site->model.visitor_count++;
    if (!is_in_visit(browser, time))
        browser->visit = site->model.visit_count++;
    if (!browser->has_log) {
        browser->first_event = site->model.event_count;
        browser->oldest = browser->latest = browser->unbroken_since = time;
    } else if (time - browser->latest > 30 * MINUTE) {
        browser->unbroken_since = time;
    }
    browser->has_log = true;
    browser->oldest = MIN(browser->oldest, time);
    browser->latest = MAX(browser->latest, time);
    for (uint32_t count = 1 + pick(site, 4); count > 0; count--)
        add_event(site, browser, time, &lines);
    write_batch(site, browser, buffer_text(&lines), day_of(time));
}

static void refuse_batches(struct site *site)
{
    uint64_t batches = 1 + pick(site, 9);

    assert_int_equal(refused_add(&site->root, day_of(machine_now), batches), 0);
    site->model.days[day_of(machine_now) - MODEL_FIRST_DAY].refused_batches += batches;
}

/* Taking logs */

static bool has_gone(const struct site *site, const struct browser *browser)
{
    return browser->has_log && !root_has_entry(&site->root, browser->id.hex);
}

static void note_taken_logs(struct site *site)
{
    struct model *model = &site->model;

    for (struct browser *each = site->browsers; each < site->browsers + MAX_BROWSERS; each++) {
        if (!has_gone(site, each))
            continue;
        model->days[day_of(machine_now) - MODEL_FIRST_DAY].cut_visits +=
            is_in_visit(each, machine_now);
        for (size_t i = each->first_event; i < model->event_count; i++)
            if (model->events[i].visitor == each->visitor)
                site->is_taken[model->events[i].day - MODEL_FIRST_DAY] = true;
        each->has_log = false;
    }
}

/*
 * Records which figures become unknown on the days that were reclaimed under these `edits`. A
 * funnel that an earlier reclaim counted stays known, even if this schema lacks it.
 */
static void note_gaps(struct site *site, unsigned edits, bool has_finished)
{
    unsigned gaps = (edits & (EDIT_LACK_VIEWS | EDIT_SWAP_VIEWS) ? GAP_VIEWS : 0U) |
                    ((edits & (EDIT_MERGE_C | EDIT_MERGE_B)) == EDIT_MERGE_C ? 0U : GAP_UNMERGED);

    for (enum model_funnel i = 0; i < MODEL_FUNNELS; i++)
        if (!schemas_declare(edits, i) && !site->was_followed[i])
            gaps |= (unsigned)GAP_FUNNEL << i;
    /*
     * Reclaim counts each funnel twice: with all of the schema's renames, and with none. When both
     * of these mistakes are made at once, neither count is that of the true funnel.
     */
    if (edits & EDIT_MERGE_B && edits & EDIT_RENAME_LOADED && !site->was_followed[FUNNEL_OF_A])
        gaps |= GAP_FUNNEL << FUNNEL_OF_A;
    for (size_t day = 0; day < MODEL_MAX_DAYS; day++) {
        site->model.days[day].gaps |= site->is_taken[day] ? gaps : 0;
        site->is_taken[day] &= !has_finished;
    }
}

static bool is_due(const struct browser *browser, const struct plan_rules *rules)
{
    return (uint64_t)(machine_now - browser->oldest) >= rules->max_age_seconds ||
           (uint64_t)browser->bytes > rules->over_bytes;
}

/*
 * Checks which logs reclaim took. It may cut a visit short only if --idle is that short, if the log
 * is due and has had no pause since before midnight, or if nothing else would meet --keep.
 */
static void check_choice_of_logs(const struct site *site, const struct plan_rules *rules)
{
    uint64_t left = 0;
    uint64_t left_at_rest = 0;
    bool has_cut_for_room = false;

    for (const struct browser *each = site->browsers; each < site->browsers + MAX_BROWSERS;
         each++) {
        bool is_idle = (uint64_t)(machine_now - each->latest) >= rules->idle_seconds;
        bool never_pauses = day_of(each->unbroken_since) < day_of(machine_now);
        if (has_gone(site, each)) {
            has_cut_for_room |= is_in_visit(each, machine_now) && !is_idle &&
                                !(never_pauses && is_due(each, rules));
        } else if (each->has_log) {
            assert_false(is_idle || (is_due(each, rules) && !is_in_visit(each, machine_now)));
            left++;
            left_at_rest += !is_in_visit(each, machine_now);
        }
    }
    assert_true(left <= rules->keep);
    assert_true(!has_cut_for_room || (left == rules->keep && left_at_rest == 0));
}

static bool reclaim_quietly(const void *request)
{
    struct reclaim_outcome outcome;
    struct problem problem;

    return reclaim(request, &outcome, &problem) && outcome.failed_logs == 0;
}

static unsigned choose_edits(struct site *site)
{
    unsigned edits = site->model.edits;

    if (pick(site, 6) > 0)
        return edits;
    forget_sealed(site);
    if (pick(site, 3) == 0) /* an older schema */
        edits &= pick(site, 1 << EDIT_LASTING_COUNT);
    for (uint32_t count = pick(site, 3); count > 0; count--)
        edits |= 1U << (EDIT_LASTING_COUNT + pick(site, EDIT_MISTAKE_COUNT));
    return edits;
}

static struct plan_rules choose_rules(struct site *site)
{
    struct plan_rules rules = {.now = machine_now};

    rules.idle_seconds = PICK(site, 0, 10 * MINUTE, HOUR, 24 * HOUR, 168 * HOUR, 999 * HOUR);
    rules.max_age_seconds = PICK(site, MINUTE, 48 * HOUR, UINT64_MAX);
    rules.over_bytes = PICK(site, 500, UINT64_MAX);
    rules.keep = PICK(site, 0, 2, 5, UINT64_MAX, UINT64_MAX);
    return rules;
}

static void run_reclaim(struct site *site, bool erased_only)
{
    unsigned edits = choose_edits(site);
    struct schema schema;
    struct reclaim_outcome outcome = {0};
    struct problem problem;
    bool has_finished = true;

    schemas_make(&schema, edits);
    struct reclaim_request request = {
        .root = &site->root,
        .gathered = analyser_options_for(&settings, &schema, FIGURES_ALL),
        .rules = choose_rules(site),
        .archive = -1,
        .erased_only = erased_only,
    };
    if (pick(site, 4) == 0)
        has_finished = machine_run_until_killed(1 + pick(site, 14), reclaim_quietly, &request);
    else if (!reclaim(&request, &outcome, &problem))
        fail_msg("%s", problem.text);
    if (has_finished && !erased_only)
        check_choice_of_logs(site, &request.rules);
    note_taken_logs(site);
    note_gaps(site, edits, has_finished && !erased_only);
    for (enum model_funnel i = 0; i < MODEL_FUNNELS; i++)
        site->was_followed[i] |=
            outcome.logs > 0 && schemas_declare(edits, i) && !(edits & EDIT_RENAME_LOADED);
    schema_free(&schema);
}

static void start_afresh(struct site *site, struct browser *browser)
{
    *browser = (struct browser){.visitor = MODEL_ANY};
    snprintf(browser->id.hex, sizeof browser->id.hex, "%024x%08x",
             (unsigned)(browser - site->browsers), pick(site, UINT32_MAX));
}

/* A visitor who erases gets a fresh ID. One whom the operator forgets keeps their cookie. */
static void erase(struct site *site, struct browser *browser)
{
    enum erase_requester requester = pick(site, 2) ? ERASE_FOR_VISITOR : ERASE_FOR_OPERATOR;

    assert_int_equal(erase_log(&site->root, &browser->id, requester),
                     browser->has_log ? 0 : LOG_MISSING);
    note_taken_logs(site);
    if (requester == ERASE_FOR_OPERATOR)
        run_reclaim(site, true);
    else if (site->model.visitor_count + MAX_BROWSERS < MODEL_MAX_VISITORS)
        start_afresh(site, browser);
}

/* Reading */

static void edit_schema(struct site *site)
{
    forget_sealed(site);
    schema_free(&site->schema);
    site->model.edits |= 1U << pick(site, EDIT_LASTING_COUNT);
    schemas_make(&site->schema, site->model.edits);
}

static void make_and_compare(const struct site *site, struct history *history,
                             const struct tally *tally, struct history_request request)
{
    assert_true(history_make(history, tally, &request));
    compare_history(&site->model, history);
}

static void read_and_compare(struct site *site)
{
    struct sealed_reading sealed;
    struct problem problem;

    if (!tally_read(&sealed.tally, &settings, &site->schema,
                    &(struct tally_wants){.parts = FIGURES_ALL}, &problem))
        fail_msg("%s", problem.text);
    compare_paths(&site->model, &sealed.tally);
    for (enum history_unit unit = 0; unit < HISTORY_UNIT_COUNT; unit++) {
        struct history_request request = {.unit = unit, .min_sessions = site->threshold};
        struct history open;
        make_and_compare(site, &open, &sealed.tally, request);
        history_free(&open);
        request.is_sealed = true;
        make_and_compare(site, &sealed.by[unit], &sealed.tally, request);
        compare_sealed(&site->sealed.by[unit], &sealed.by[unit]);
    }
    forget_sealed(site);
    site->sealed = sealed;
}

/* Histories */

static void act(struct site *site)
{
    struct browser *browser = &site->browsers[pick(site, site->browser_count)];
    uint32_t choice = pick(site, 100);

    if (choice < 60)
        post(site, browser);
    else if (choice < 82)
        pass_time(site);
    else if (choice < 91)
        run_reclaim(site, false);
    else if (choice < 93)
        erase(site, browser);
    else if (choice < 95)
        refuse_batches(site);
    else if (choice < 96)
        edit_schema(site);
    else
        read_and_compare(site);
}

static uint64_t seed;

TEST(play)
{
    struct site *site = calloc(1, sizeof *site);

    site->seed = seed;
    site->browser_count = 2 + pick(site, MAX_BROWSERS - 1);
    site->threshold = PICK(site, 1, 1, 2, 3, 5);
    machine_now = (time_t)MODEL_FIRST_DAY * DATE_DAY_SECONDS + pick(site, 60 * 24 * HOUR);
    root_init(&site->root, settings.root);
    assert_int_equal(root_refresh(&site->root), 0);
    schemas_make(&site->schema, 0);
    for (size_t i = 0; i < MAX_BROWSERS; i++)
        start_afresh(site, &site->browsers[i]);
    for (int i = 0; i < ACTIONS; i++)
        act(site);
    read_and_compare(site);
    forget_sealed(site);
    schema_free(&site->schema);
    root_close(&site->root);
    free(site);
}

static uint64_t number_from(const char *variable, uint64_t otherwise)
{
    uint64_t number;

    return text_to_number(text_from(getenv(variable)), &number) ? number : otherwise;
}

int main(void)
{
    uint64_t first = number_from("MODEL_FIRST_SEED", 1);
    uint64_t end = first + number_from("MODEL_SEEDS", DEFAULT_SEEDS);
    int failures = 0;

    for (seed = first; failures == 0 && seed < end; seed++) {
        char name[sizeof "seed 18446744073709551615"];
        struct CMUnitTest tests[] = {scratch_test(play)};
        snprintf(name, sizeof name, "seed %ju", (uintmax_t)seed);
        tests[0].name = name;
        failures = cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failures;
}
