#include "export/curl.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "export/collection.h"

#define STATUS_MARK "status: "

enum {
    LONGEST_LINE_BYTES = 100 * 1000, /* of a configuration, for curl before 8.2 */
    OTHER_LINES_BYTES = 2 * sizeof(struct collection) + 1024, /* the URL and token, escaped */
};

/* By default curl verifies TLS and follows no redirect. -q keeps a .curlrc from changing that. */
static const char fixed_options[] = "silent\n"
                                    "show-error\n"
                                    "globoff\n"
                                    "include\n"
                                    "suppress-connect-headers\n"
                                    "proto = \"=http,https\"\n"
                                    "user-agent = \"usagelog\"\n"
                                    "header = \"Content-Type: application/json\"\n"
                                    "header = \"Expect:\"\n"
                                    "write-out = \"%{stderr}" STATUS_MARK "%{http_code}\\n\"\n";

/* The variables by which a system names its programs and its proxy. */
static const char *const passed_variables[] = {
    "PATH", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY",
};

enum { AUTHORITY_VARIABLES = 3 };

struct environment {
    char *variables[COUNT_OF(passed_variables) + AUTHORITY_VARIABLES + 1];
    char authorities[AUTHORITY_VARIABLES][sizeof "CURL_CA_BUNDLE=" + SETTINGS_PATH_BYTES];
};

static char *find_variable(const char *name)
{
    for (char **variable = environ; variable && *variable; variable++) {
        struct text rest = text_from(*variable);
        if (text_equals(text_take(&rest, '='), text_from(name)))
            return *variable;
    }
    return NULL;
}

static void choose_environment(struct environment *environment,
                               const struct authorities *authorities)
{
    const struct {
        const char *name, *value;
    } settings[AUTHORITY_VARIABLES] = {{"SSL_CERT_FILE", authorities->file},
                                       {"SSL_CERT_DIR", authorities->directory},
                                       {"CURL_CA_BUNDLE", authorities->curl_file}};
    char **next = environment->variables;

    for (size_t i = 0; i < COUNT_OF(passed_variables); i++) {
        *next = find_variable(passed_variables[i]);
        next += *next != NULL;
    }
    for (size_t i = 0; i < AUTHORITY_VARIABLES; i++) {
        *next = environment->authorities[i];
        snprintf(*next, sizeof environment->authorities[i], "%s=%s", settings[i].name,
                 settings[i].value);
        next += settings[i].value[0] != '\0';
    }
    *next = NULL;
}

/* The value has no control character. */
static void add_option(struct buffer *options, const char *name, const char *prefix,
                       struct text value)
{
    buffer_printf(options, "%s = \"%s", name, prefix);
    for (size_t i = 0; i < value.length; i++) {
        if (value.data[i] == '"' || value.data[i] == '\\')
            buffer_add_byte(options, '\\');
        buffer_add_byte(options, value.data[i]);
    }
    buffer_add(options, TEXT("\"\n"));
}

/* A payload that is too long for a line of the configuration goes in the attachment instead. */
static int add_payload(struct buffer *options, struct text payload, int attachment)
{
    size_t start = options->length;

    add_option(options, "data-binary", "", payload);
    if (!options->overflowed && options->length - start <= LONGEST_LINE_BYTES)
        return 0;
    options->length = start;
    options->overflowed = false;
    add_option(options, "data-binary", "@", TEXT(SUBPROCESS_ATTACHMENT_PATH));
    return file_write_all(attachment, payload);
}

static int write_input(const struct subprocess *curl, const struct curl_request *request)
{
    /* As an option, the shortest header "a:b" becomes four times as long. Others grow less. */
    size_t size = LONGEST_LINE_BYTES + OTHER_LINES_BYTES + 4 * request->headers.length;
    struct buffer options = {.data = malloc(size), .capacity = size};

    if (!options.data)
        return ENOMEM;
    buffer_add(&options, text_from(fixed_options));
    add_option(&options, "url", "", text_from(request->endpoint->url));
    if (request->endpoint->is_loopback)
        add_option(&options, "noproxy", "", TEXT("*"));
    if (request->method)
        add_option(&options, "request", "", text_from(request->method));
    if (request->token && request->token[0])
        add_option(&options, "header", "Authorization: Bearer ", text_from(request->token));
    if (request->origin.length > 0)
        add_option(&options, "header", "Origin: ", request->origin);
    for (struct text rest = request->headers; rest.length > 0;)
        add_option(&options, "header", "", text_take(&rest, '\n'));
    if (request->netrc.length > 0)
        add_option(&options, "netrc-file", "", TEXT(SUBPROCESS_ATTACHMENT_PATH));
    int error = file_write_all(curl->attachment, request->netrc);
    if (!error && !request->method)
        error = add_payload(&options, request->payload, curl->attachment);
    if (!error)
        error = file_write_all(curl->input, buffer_text(&options));
    sodium_memzero(options.data, options.length);
    free(options.data);
    return error;
}

static int run(struct subprocess *curl, const struct curl_request *request,
               struct time_limit *time_limit)
{
    curl->input = subprocess_make_file();
    if (curl->input < 0)
        return errno;
    curl->attachment = subprocess_make_file();
    int error = curl->attachment < 0 ? errno : write_input(curl, request);
    if (!error)
        error = subprocess_run(curl, time_limit);
    if (curl->attachment >= 0)
        close(curl->attachment);
    close(curl->input);
    return error;
}

/* What follows `start` in the first line that has it. */
static struct text find_line(struct text lines, struct text start)
{
    while (lines.length > 0) {
        struct text line = text_take(&lines, '\n');
        if (text_skip(&line, start))
            return line;
    }
    return TEXT("");
}

/* Only curl's numbered errors are repeated: its other messages may quote the configuration. */
static bool read_status(const struct subprocess *curl, uint64_t *status, struct problem *problem)
{
    struct text errors = buffer_text(&curl->errors);
    struct text cause = find_line(errors, TEXT("curl: ("));

    if (!WIFEXITED(curl->status))
        return FAIL(problem, "curl died of signal %d", WTERMSIG(curl->status));
    if (WEXITSTATUS(curl->status) == SUBPROCESS_NOT_FOUND)
        return FAIL(problem, "cannot run curl; install it, or put it on PATH");
    if (WEXITSTATUS(curl->status) != 0 && cause.length > 0)
        return FAIL(problem, "curl: (%.*s", TEXT_ARGS(cause));
    if (WEXITSTATUS(curl->status) != 0)
        return FAIL(problem, "curl exited with %d", WEXITSTATUS(curl->status));
    return text_to_number(find_line(errors, TEXT(STATUS_MARK)), status) ||
           FAIL(problem, "curl gave no HTTP status; it must be version 7.63 or later");
}

/* curl prints the head of each interim answer, the head of the last one, and then the body. */
static void split_answer(struct curl_answer *answer, struct text rest)
{
    for (bool is_interim = true; is_interim;) {
        struct text status = text_take(&rest, '\n');

        text_take(&status, ' ');
        is_interim = text_skip(&status, TEXT("1"));
        answer->headers = rest;
        while (text_trim(text_take(&rest, '\n')).length > 0)
            continue;
        answer->headers.length -= rest.length;
    }
    answer->body = rest;
}

size_t curl_find_header(const struct curl_answer *answer, const char *name, struct text *value)
{
    size_t count = 0;

    *value = TEXT("");
    for (struct text rest = answer->headers; rest.length > 0;) {
        struct text line = text_take(&rest, '\n');
        if (text_equals_any_case(text_take(&line, ':'), text_from(name))) {
            *value = text_trim(line);
            count++;
        }
    }
    return count;
}

bool curl_send(const struct curl_request *request, struct time_limit *time_limit,
               struct curl_answer *answer, struct problem *problem)
{
    char program[] = "curl", no_curlrc[] = "-q", configure[] = "--config", from_input[] = "-";
    char *arguments[] = {program, no_curlrc, configure, from_input, NULL};
    struct environment environment;
    char errors[4096];
    struct subprocess curl = {.arguments = arguments,
                              .environment = environment.variables,
                              .output = BUFFER_OVER(answer->storage),
                              .errors = BUFFER_OVER(errors)};

    choose_environment(&environment, request->authorities);
    int error = run(&curl, request, time_limit);
    split_answer(answer, buffer_text(&curl.output));
    if (error == ETIMEDOUT)
        return FAIL(problem, "the endpoint did not answer in time");
    if (error)
        return FAIL(problem, "cannot run curl: %s", strerror(error));
    return read_status(&curl, &answer->status, problem);
}
