/*
 * Tests the connection to Redis. The test plays the server itself, so that it can cause failures
 * that a real Redis will not produce on demand.
 */
#include <hiredis.h>
#include <unistd.h>

#include "base/clock.h"
#include "limits/redis.h"
#include "unit/support.h"

enum { TIMEOUT_MS = 30000, CALLS = 40 };

static const struct text trial_words[] = {{"trial", 5}};
static const struct redis_script script = {{"source", 6}, "{tag}", {trial_words, 1, 1}};
static const struct text words[] = {{"key", 3}, {"argument", 8}};

static struct {
    struct redis *redis;
    struct redis_url url;
    int epoll_fd, listener, peer;
    redisReader *commands;
    unsigned losses;
    struct problem cause;
    struct script_call calls[CALLS];
    char replies[CALLS][8];
} t;

static void note(__attribute__((unused)) void *context, const char *cause)
{
    if (cause) {
        t.losses++;
        problem_set(&t.cause, "%s", cause);
    }
}

static void turn(void)
{
    struct epoll_event event;

    redis_send(t.redis);
    redis_receive(t.redis, epoll_wait(t.epoll_fd, &event, 1, 1) > 0);
}

#define TURN_UNTIL(condition)                                                                      \
    for (int64_t end_ms = clock_now_ms() + TIMEOUT_MS; !(condition); turn())                       \
    assert_true(clock_now_ms() < end_ms)

static redisReply *read_command(void)
{
    static char bytes[64 * 1024];
    void *command = NULL;
    ssize_t count = recv(t.peer, bytes, sizeof bytes, MSG_DONTWAIT);

    if (count > 0)
        redisReaderFeed(t.commands, bytes, (size_t)count);
    assert_int_equal(redisReaderGetReply(t.commands, &command), REDIS_OK);
    return command;
}

static void expect(const char *name, const char *key)
{
    redisReply *command;

    TURN_UNTIL(command = read_command());
    assert_string_equal(command->element[0]->str, name);
    assert_string_equal(command->element[3]->str, key);
    freeReplyObject(command);
}

static void answer(const char *bytes)
{
    assert_int_equal(send(t.peer, bytes, strlen(bytes), MSG_NOSIGNAL), strlen(bytes));
}

static void hang_up(void)
{
    close(t.peer);
    t.peer = -1;
}

static void take_connection(void)
{
    int peer;

    TURN_UNTIL((peer = accept(t.listener, NULL, NULL)) >= 0);
    hang_up();
    t.peer = peer;
    redisReaderFree(t.commands);
    t.commands = redisReaderCreate();
}

/*
 * Accepts a new connection, and answers the trial run of the script with which it starts. The
 * answer is sent before the command is read, so that the trial cannot time out on a busy machine.
 */
static void pass_trial(const char *key)
{
    take_connection();
    answer("$0\r\n\r\n");
    expect("EVAL", key);
    TURN_UNTIL(redis_state(t.redis) == REDIS_UP);
}

static struct script_call *prepare(size_t i)
{
    t.calls[i] = (struct script_call){
        .words = {words, 2, 1}, .reply = BUFFER_OVER(t.replies[i]), .timeout_ms = TIMEOUT_MS};
    return &t.calls[i];
}

static void submit(size_t i)
{
    assert_true(redis_submit(t.redis, prepare(i)));
}

static struct script_call *take(size_t i, enum redis_fault fault)
{
    struct script_call *call;

    TURN_UNTIL(call = redis_take(t.redis));
    assert_ptr_equal(call, &t.calls[i]);
    assert_int_equal(call->fault, fault);
    return call;
}

static void take_answer(size_t i, const char *reply)
{
    assert_text_equal(buffer_text(&take(i, REDIS_FAULT_NONE)->reply), reply);
}

static int set_up(void **state)
{
    struct sockaddr_un address;

    support_enter_scratch(state);
    memset(&t, 0, sizeof t);
    t.url = (struct redis_url){.kind = REDIS_URL_SOCKET, .name = "redis.sock"};
    t.peer = -1;
    t.commands = redisReaderCreate();
    t.epoll_fd = epoll_create1(0);
    t.listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    assert_true(address_from_path(&address, t.url.name));
    assert_int_equal(bind(t.listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(t.listener, 8), 0);
    t.redis = redis_new(
        &(struct redis_options){.script = &script, .epoll_fd = t.epoll_fd, .listener = note});
    redis_configure(t.redis, &t.url, "p:");
    pass_trial("p:trial");
    return 0;
}

static int tear_down(void **state)
{
    redis_free(t.redis);
    redisReaderFree(t.commands);
    hang_up();
    close(t.listener);
    close(t.epoll_fd);
    return support_leave_scratch(state);
}

TEST(calls_come_back_in_order_though_the_first_needed_the_script_again)
{
    assert_true(redis_deadline_ms(t.redis) == INT64_MAX);
    submit(0);
    submit(1);
    assert_int_equal(redis_deadline_ms(t.redis), 0);
    expect("EVALSHA", "p:key");
    expect("EVALSHA", "p:key");
    answer("-NOSCRIPT no such script\r\n$1\r\nb\r\n");
    expect("EVAL", "p:key");
    answer("$2\r\na");
    turn();
    assert_null(redis_take(t.redis));
    answer("a\r\n");
    take_answer(0, "aa");
    take_answer(1, "b");
    assert_int_equal(t.losses, 0);
}

TEST(more_than_the_socket_holds_goes_out_whole_and_without_spinning)
{
    static char filler[40 * 1024];
    const struct text long_words[] = {words[0], {filler, sizeof filler}};

    for (size_t i = 0; i < CALLS; i++) {
        prepare(i)->words.words = long_words;
        assert_true(redis_submit(t.redis, &t.calls[i]));
    }
    TURN_UNTIL(redis_deadline_ms(t.redis) > clock_now_ms());
    assert_int_equal(t.calls[CALLS - 1].progress.stage, CALL_WAITING);
    for (size_t i = 0; i < CALLS; i++) {
        expect("EVALSHA", "p:key");
        answer("$1\r\na\r\n");
        take_answer(i, "a");
    }
}

TEST(a_call_is_repeated_once_on_a_new_connection)
{
    submit(0);
    expect("EVALSHA", "p:key");
    hang_up();
    pass_trial("p:trial");
    expect("EVALSHA", "p:key");
    assert_int_equal(t.losses, 0);
    hang_up();
    take(0, REDIS_FAULT_AWAY);
    assert_int_equal(t.losses, 1);
}

TEST(after_a_timeout_all_calls_fail_at_once_until_a_trial_has_run)
{
    prepare(0)->timeout_ms = 5;
    assert_true(redis_submit(t.redis, &t.calls[0]));
    submit(1);
    take(0, REDIS_FAULT_SLOW);
    take(1, REDIS_FAULT_SLOW);
    assert_false(redis_submit(t.redis, prepare(2)));
    take_connection();
    answer("-OOM no room\r\n");
    TURN_UNTIL(!redis_submit(t.redis, prepare(2)) && t.calls[2].fault == REDIS_FAULT_FULL);
    pass_trial("p:trial");
    submit(2);
    assert_int_equal(t.losses, 1);
}

TEST(time_in_which_this_process_was_held_up_is_not_blamed_on_redis)
{
    for (size_t i = 0; i < 2; i++) {
        prepare(i)->timeout_ms = 20;
        assert_true(redis_submit(t.redis, &t.calls[i]));
    }
    redis_send(t.redis);
    answer("$1\r\na\r\n-NOSCRIPT no such script\r\n");
    clock_sleep_ms(100);
    redis_receive(t.redis, false);
    redis_send(t.redis);
    answer("$1\r\nb\r\n");
    take_answer(0, "a");
    take_answer(1, "b");
}

TEST(tryagain_is_retried_until_the_calls_time_is_nearly_up)
{
    submit(0);
    for (int i = 0; i < 3; i++) {
        expect("EVALSHA", "p:key");
        answer("-TRYAGAIN not now\r\n");
    }
    expect("EVALSHA", "p:key");
    answer("$1\r\na\r\n");
    take_answer(0, "a");

    prepare(1)->timeout_ms = 20;
    assert_true(redis_submit(t.redis, &t.calls[1]));
    redis_send(t.redis);
    answer("-TRYAGAIN not now\r\n");
    take(1, REDIS_FAULT_MIGRATING);
}

TEST(a_reload_lets_the_old_connection_answer_what_it_was_asked)
{
    submit(0);
    expect("EVALSHA", "p:key");
    redis_configure(t.redis, &t.url, "q:");
    submit(1);
    answer("$1\r\na\r\n");
    take_answer(0, "a");
    pass_trial("q:trial");
    expect("EVALSHA", "q:key");
}

TEST(the_cause_that_is_logged_holds_no_key)
{
    submit(0);
    for (int i = 0; i < 2; i++) {
        if (i > 0)
            pass_trial("p:trial");
        expect("EVALSHA", "p:key");
        answer("-NOPERM no access to the 'p:key' key\r\n");
    }
    take(0, REDIS_FAULT_DENIED);
    assert_contains(t.cause.text, "NOPERM no access");
    assert_null(strstr(t.cause.text, "p:key"));
}

TEST(a_reply_that_the_script_cannot_have_sent_is_never_passed_on)
{
    static const char *const odd[] = {"$9\r\n123456789\r\n", ":1\r\n", "+OK\r\n", "$-1\r\n"};

    for (size_t i = 0; i < COUNT_OF(odd); i++) {
        submit(i);
        expect("EVALSHA", "p:key");
        answer(odd[i]);
        take(i, REDIS_FAULT_REFUSED);
        pass_trial("p:trial");
    }
    answer("$1\r\nx\r\n");
    TURN_UNTIL(redis_state(t.redis) == REDIS_CONNECTING);
}

#define link_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        link_test(calls_come_back_in_order_though_the_first_needed_the_script_again),
        link_test(more_than_the_socket_holds_goes_out_whole_and_without_spinning),
        link_test(a_call_is_repeated_once_on_a_new_connection),
        link_test(after_a_timeout_all_calls_fail_at_once_until_a_trial_has_run),
        link_test(time_in_which_this_process_was_held_up_is_not_blamed_on_redis),
        link_test(tryagain_is_retried_until_the_calls_time_is_nearly_up),
        link_test(a_reload_lets_the_old_connection_answer_what_it_was_asked),
        link_test(the_cause_that_is_logged_holds_no_key),
        link_test(a_reply_that_the_script_cannot_have_sent_is_never_passed_on),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
