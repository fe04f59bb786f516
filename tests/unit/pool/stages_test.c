/* Real requests on a socket pair, through a local pool's service, on a clock that the test sets. */
#include <fastcgi.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "ingest/append.h"
#include "ingest/ingest.h"
#include "ingest/reply.h"
#include "pool/stages.h"
#include "unit/support.h"

#define BATCH "{\"events\":[{\"event\":\"view_opened\",\"details\":{\"view\":\"npe\"}}]}"

enum { LONG_PIECES = 200, CLIENTS = 3 };

static struct service service;
static struct client {
    struct exchange exchange;
    int fd;
} clients[CLIENTS];
static struct client *const client = clients;

static enum piece write_long(struct service *unused, struct exchange *exchange,
                             struct buffer *piece)
{
    (void)unused;
    memset(piece->data, (int)exchange->pieces_written, piece->capacity);
    piece->length = piece->capacity;
    return exchange->pieces_written + 1 < LONG_PIECES ? PIECE_MORE : PIECE_LAST;
}

static enum piece write_half(struct service *unused, struct exchange *exchange,
                             struct buffer *piece)
{
    (void)unused;
    buffer_add(piece, TEXT("half"));
    return exchange->pieces_written == 0 ? PIECE_MORE : PIECE_FAILED;
}

static const struct route routes[] = {
    {.path = "events", .begin = ingest_begin, .write = ingest_reply_write},
    {.path = "long", .methods = "POST", .write = write_long},
    {.path = "half", .methods = "POST", .write = write_half},
    {0},
};

static int start_service(void **state)
{
    struct schema schema;
    struct shared *shared = shared_create();

    (void)state;
    support_load_schema(&schema);
    service = (struct service){.routes = routes, .now_us = 1};
    assert_true(shared && fastcgi_init());
    assert_false(service_start(&service, shared, 0, -1)); /* no config has been published */
    service.schema = schema;
    service.config = &shared->config;
    service.settings = &shared->config.settings;
    service.root.path = ".";
    return 0;
}

static int set_up(void **state)
{
    support_enter_scratch(state);
    service.config->settings = (struct settings){.base_path = "/", .max_log_bytes = 1 << 20};
    service.closes_connections = false;
    descriptors_set_limit(&service.descriptors, 1024);
    service_refresh(&service);
    for (size_t i = 0; i < CLIENTS; i++) {
        int ends[2];
        assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
        stages_open(&service, &clients[i].exchange, ends[0]);
        clients[i].fd = ends[1];
    }
    return 0;
}

static int tear_down(void **state)
{
    for (size_t i = 0; i < CLIENTS; i++) {
        if (clients[i].exchange.stage != STAGE_CLOSED)
            stages_close(&service, &clients[i].exchange);
        close(clients[i].fd);
    }
    assert_int_equal(service.descriptors.taken, 0);
    return support_leave_scratch(state);
}

/* Runs the request until it waits for something other than the end of the loop's turn. */
static enum wait run(struct client *who)
{
    enum wait wait = stages_run(&service, &who->exchange);

    return wait == WAIT_TURN_END ? stages_run(&service, &who->exchange) : wait;
}

static enum wait run_after_ms(int64_t ms)
{
    service.now_us += ms * 1000;
    return run(client);
}

/* Sends all of a request but its last `held_back` bytes. */
static enum wait post(struct client *who, const char *path, size_t held_back)
{
    char storage[1024];
    char parameter_storage[256];
    struct buffer request = BUFFER_OVER(storage);
    struct buffer parameters = BUFFER_OVER(parameter_storage);

    buffer_printf(&parameters,
                  "\16\4REQUEST_METHODPOST\14\20CONTENT_TYPEapplication/json"
                  "\14%cDOCUMENT_URI%s",
                  (int)strlen(path), path);
    frame_add_record(&request, FCGI_BEGIN_REQUEST, 1, TEXT("\0\1\1\0\0\0\0\0"));
    frame_add_record(&request, FCGI_PARAMS, 1, buffer_text(&parameters));
    frame_add_record(&request, FCGI_PARAMS, 1, TEXT(""));
    frame_add_record(&request, FCGI_STDIN, 1, TEXT(BATCH));
    frame_add_record(&request, FCGI_STDIN, 1, TEXT(""));
    request.length -= held_back;
    assert_int_equal(write(who->fd, storage, request.length), request.length);
    return run(who);
}

static void drain(const struct client *who, struct buffer *records)
{
    for (ssize_t count; (count = read(who->fd, records->data + records->length,
                                      records->capacity - records->length)) > 0;)
        records->length += (size_t)count;
}

/* The first record that has come, or "" if none has. */
static const char *answer(const struct client *who)
{
    char storage[1024];
    struct buffer records = BUFFER_OVER(storage);
    struct frame_record record;

    drain(who, &records);
    struct text rest = buffer_text(&records);
    return frame_take_record(&rest, &record) ? support_string(record.content) : "";
}

static size_t count_lines(void)
{
    size_t count = 0;

    for (const char *next = support_read_file("events.log"); *next; next++)
        count += *next == '\n';
    return count;
}

static struct log lock_log(void)
{
    struct log log;

    log_init(&log, &service.root, LOG_PLACE_LOCAL);
    assert_int_equal(log_acquire(&log, LOG_CREATE, 0), 0);
    return log;
}

static struct exchange *finish_job(void)
{
    assert_int_equal(poll(&(struct pollfd){service.jobs.done_fd, POLLIN, 0}, 1, 30000), 1);
    return jobs_take(&service.jobs);
}

TEST(a_batch_is_written_and_the_connection_waits_for_the_next)
{
    for (size_t count = 1; count <= 2; count++) {
        assert_int_equal(post(client, "/events", 0), WAIT_READABLE);
        assert_contains(answer(client), "Usage-Outcome: written");
        assert_int_equal(count_lines(), count);
        assert_true(stages_is_idle(&client->exchange));
    }
}

TEST(a_lock_is_tried_for_one_second)
{
    struct log other = lock_log();

    assert_int_equal(post(client, "/events", 0), WAIT_MOMENT);
    assert_int_equal(run_after_ms(999), WAIT_MOMENT);
    assert_string_equal(answer(client), "");
    assert_int_equal(run_after_ms(1), WAIT_READABLE);
    assert_contains(answer(client), "lock to be free");

    assert_int_equal(post(client, "/events", 0), WAIT_MOMENT);
    log_close(&other);
    assert_int_equal(run_after_ms(999), WAIT_READABLE);
    assert_contains(answer(client), "written");
    assert_int_equal(count_lines(), 1);
}

TEST(a_log_that_another_worker_is_syncing_is_waited_for_longer)
{
    struct log other = lock_log();

    log_mark_unsettled(&other);
    assert_int_equal(post(client, "/events", 0), WAIT_MOMENT);
    assert_int_equal(run_after_ms(STAGES_QUEUE_MS - 1), WAIT_MOMENT);
    assert_int_equal(service.descriptors.taken, 0);
    assert_int_equal(run_after_ms(1), WAIT_READABLE);
    assert_contains(answer(client), "within 10 seconds");
    log_close(&other);
}

TEST(a_batch_that_waits_is_not_recorded_once_recording_is_off)
{
    struct log other = lock_log();

    assert_int_equal(post(client, "/events", 0), WAIT_MOMENT);
    log_close(&other);
    support_write_file("disabled", "");
    service_refresh(&service);
    assert_int_equal(run_after_ms(1), WAIT_READABLE);
    assert_contains(answer(client), "Usage-Outcome: disabled");
    assert_int_equal(count_lines(), 0);
}

TEST(a_batch_waits_for_a_descriptor)
{
    size_t held = 0;

    assert_true(descriptors_take(&service.descriptors, &held, service.descriptors.room));
    assert_int_equal(post(client, "/events", 0), WAIT_MOMENT);
    assert_int_equal(run_after_ms(5000), WAIT_MOMENT);
    descriptors_give_back(&service.descriptors, &held);
    assert_int_equal(run_after_ms(1), WAIT_READABLE);
    assert_contains(answer(client), "written");
}

TEST(the_batches_of_a_turn_share_a_sync_and_a_later_one_waits_for_the_next)
{
    service.config->settings.fsync = true;
    assert_int_equal(post(&clients[0], "/events", 0), WAIT_JOB);
    assert_int_equal(post(&clients[1], "/events", 0), WAIT_JOB);
    append_start_syncs(&service);
    assert_int_equal(post(&clients[2], "/events", 0), WAIT_MOMENT);
    assert_int_equal(service.descriptors.taken, clients[0].exchange.descriptors);
    assert_ptr_equal(finish_job(), &clients[0].exchange);
    assert_ptr_equal(clients[0].exchange.next_on_job, &clients[1].exchange);
    for (size_t i = 0; i < 2; i++) {
        assert_string_equal(answer(&clients[i]), "");
        assert_int_equal(run(&clients[i]), WAIT_READABLE);
        assert_contains(answer(&clients[i]), "written");
    }
    assert_int_equal(count_lines(), 2);

    assert_int_equal(run(&clients[2]), WAIT_JOB);
    append_start_syncs(&service);
    assert_ptr_equal(finish_job(), &clients[2].exchange);
    assert_int_equal(run(&clients[2]), WAIT_READABLE);
    assert_int_equal(count_lines(), 3);
}

TEST(half_a_request_stalls_after_five_seconds_and_an_idle_peer_never)
{
    int64_t stall_us = service.now_us + (int64_t)STAGES_STALL_MS * 1000;

    assert_false(stages_has_stalled(&client->exchange, INT64_MAX));
    assert_int_equal(post(client, "/events", 1), WAIT_READABLE);
    assert_false(stages_is_idle(&client->exchange));
    assert_false(stages_has_stalled(&client->exchange, stall_us - 1000));
    assert_true(stages_has_stalled(&client->exchange, stall_us));
}

TEST(a_long_answer_goes_out_whole_as_fast_as_the_peer_takes_it)
{
    static char storage[LONG_PIECES * (FASTCGI_MAX_PIECE_BYTES + 256)];
    struct buffer records = BUFFER_OVER(storage);
    struct frame_record record = {0};
    size_t length = 0;

    assert_int_equal(post(client, "/long", 0), WAIT_WRITABLE);
    for (int i = 0; i < 2 * LONG_PIECES; i++)
        assert_int_equal(run(client), WAIT_WRITABLE);
    assert_true(client->exchange.pieces_written < LONG_PIECES / 2);
    assert_int_equal(post(&clients[1], "/events", 0), WAIT_READABLE);
    assert_false(stages_has_stalled(&client->exchange, service.now_us + 60 * 1000000LL));
    assert_true(stages_has_stalled(&client->exchange, service.now_us + 600 * 1000000LL));

    do
        drain(client, &records);
    while (run(client) == WAIT_WRITABLE);
    drain(client, &records);
    for (struct text rest = buffer_text(&records); frame_take_record(&rest, &record);)
        for (size_t i = 0; record.type == FCGI_STDOUT && i < record.content.length; i++)
            assert_int_equal((unsigned char)record.content.data[i],
                             length++ / FASTCGI_MAX_PIECE_BYTES);
    assert_int_equal(length, LONG_PIECES * FASTCGI_MAX_PIECE_BYTES);
    assert_int_equal(record.type, FCGI_END_REQUEST);
    assert_int_equal(post(client, "/events", 0), WAIT_READABLE);
}

TEST(a_long_answer_ends_when_its_peer_goes)
{
    assert_int_equal(post(client, "/long", 0), WAIT_WRITABLE);
    shutdown(client->fd, SHUT_RDWR);
    assert_int_equal(run(client), WAIT_FOREVER);
}

TEST(an_answer_that_cannot_be_finished_gets_no_end)
{
    char storage[256];
    struct buffer records = BUFFER_OVER(storage);

    assert_int_equal(post(client, "/half", 0), WAIT_WRITABLE);
    assert_int_equal(run(client), WAIT_FOREVER);
    drain(client, &records);
    assert_int_equal(records.length, 2 * FCGI_HEADER_LEN); /* "half", padded */
}

TEST(a_peer_that_is_shed_gets_its_answer_and_one_stray_byte)
{
    char storage[1024];
    struct buffer records = BUFFER_OVER(storage);

    service.closes_connections = true;
    assert_int_equal(post(client, "/events", 0), WAIT_FOREVER);
    drain(client, &records);
    assert_non_null(memmem(storage, records.length, "written", strlen("written")));
    assert_int_equal(records.length % FCGI_HEADER_LEN, 1);
}

#define stages_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        stages_test(a_batch_is_written_and_the_connection_waits_for_the_next),
        stages_test(a_lock_is_tried_for_one_second),
        stages_test(a_log_that_another_worker_is_syncing_is_waited_for_longer),
        stages_test(a_batch_that_waits_is_not_recorded_once_recording_is_off),
        stages_test(a_batch_waits_for_a_descriptor),
        stages_test(the_batches_of_a_turn_share_a_sync_and_a_later_one_waits_for_the_next),
        stages_test(half_a_request_stalls_after_five_seconds_and_an_idle_peer_never),
        stages_test(a_long_answer_goes_out_whole_as_fast_as_the_peer_takes_it),
        stages_test(a_long_answer_ends_when_its_peer_goes),
        stages_test(an_answer_that_cannot_be_finished_gets_no_end),
        stages_test(a_peer_that_is_shed_gets_its_answer_and_one_stray_byte),
    };

    return cmocka_run_group_tests(tests, start_service, NULL);
}
