#include "cli/site_access.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/diag.h"
#include "base/file.h"

enum {
    TIMEOUT_MS = 20000, /* nginx waits 15 s for a pool that hangs */
    PATH_BYTES = 128,   /* the longest that is put after the site's address */
    /* What is kept of a file is a little longer than the file, if that has no final line end. */
    LOGIN_FILE_BYTES = SITE_LOGIN_BYTES - 64,
};

static bool read_url(struct endpoint *base, const char *url)
{
    struct text rest = text_trim(text_from(url));
    struct text scheme = text_take(&rest, ':');
    char secure[ENDPOINT_URL_BYTES - PATH_BYTES];
    struct problem problem;

    while (text_ends_with_any_case(rest, TEXT("/")))
        rest.length--;
    if (text_ends_with_any_case(rest, TEXT(SITE_INGEST_PATH)))
        rest.length -= strlen(SITE_INGEST_PATH);
    /*
     * endpoint_parse makes sure that curl reaches only the host that is named. It insists on HTTPS,
     * so it checks a copy with that scheme, and plain HTTP is allowed here too.
     */
    return (text_equals_any_case(scheme, TEXT("http")) ||
            text_equals_any_case(scheme, TEXT("https"))) &&
           snprintf(secure, sizeof secure, "https:%.*s/", TEXT_ARGS(rest)) < (int)sizeof secure &&
           !strpbrk(secure, "?#") && endpoint_parse(base, text_from(secure), &problem) &&
           snprintf(base->url, sizeof base->url, "%.*s:%.*s", TEXT_ARGS(scheme), TEXT_ARGS(rest)) >
               0;
}

static bool has_control_character(struct text line)
{
    for (size_t i = 0; i < line.length; i++)
        if (((unsigned char)line.data[i] < ' ' && line.data[i] != '\t') || line.data[i] == '\x7f')
            return true;
    return false;
}

static void append(char *string, const char *separator, struct text text, const char *end)
{
    size_t length = strlen(string);

    snprintf(string + length, SITE_LOGIN_BYTES - length, "%s%.*s%s", length > 0 ? separator : "",
             TEXT_ARGS(text), end);
}

static bool add_netrc_line(struct site_access *site, struct text line)
{
    append(site->netrc, "", line, "\n");
    return true;
}

static bool add_header_line(struct site_access *site, struct text line)
{
    if (line.length == 0 || line.data[0] == '#')
        return true;
    struct text value = line;
    struct text name = text_trim(text_take(&value, ':'));

    value = text_trim(value);
    if (!text_is_made_of(name, TEXT_HTTP_TOKEN) || value.length == 0)
        return false;
    if (text_equals_any_case(name, TEXT("Cookie"))) {
        append(site->cookies, "; ", value, "");
    } else {
        append(site->headers, "", name, ":");
        append(site->headers, "", value, "\n");
    }
    return true;
}

/* No message repeats any of the file. */
static int read_login(struct site_access *site, const char *option, const char *path,
                      bool (*add_line)(struct site_access *site, struct text line),
                      const char *expected)
{
    struct file_content content = {0};
    int error = path ? file_read(AT_FDCWD, path, 0, LOGIN_FILE_BYTES, &content) : 0;
    struct text rest = text_without_bom(file_content_text(&content));
    bool is_valid = true;
    unsigned number = 0;

    if (error) {
        diag_error("%s: cannot read %s: %s", option, path, strerror(error));
        return EX_NOINPUT;
    }
    for (; is_valid && rest.length > 0; number++) {
        struct text line = text_trim(text_take(&rest, '\n'));
        is_valid = !has_control_character(line) && add_line(site, line);
    }
    file_content_free(&content);
    if (!is_valid)
        diag_error("%s: line %u of %s: expected %s", option, number, path, expected);
    return is_valid ? EX_OK : EX_DATAERR;
}

int site_access_read(struct site_access *site, struct site_options options,
                     const struct settings *settings)
{
    *site = (struct site_access){.settings = settings};
    if (!options.url && (options.netrc_file || options.header_file)) {
        diag_error("%s needs --url", options.netrc_file ? "--netrc-file" : "--header-file");
        return EX_USAGE;
    }
    if (options.url && !read_url(&site->base, options.url)) {
        diag_error("--url: expected the site's address, such as https://example.com/visualizer/, "
                   "with no query or fragment; a login goes in --netrc-file or --header-file");
        return EX_USAGE;
    }
    int status = read_login(site, "--netrc-file", options.netrc_file, add_netrc_line, "plain text");
    return status != EX_OK ? status
                           : read_login(site, "--header-file", options.header_file, add_header_line,
                                        "a header, such as `Authorization: Bearer TOKEN`");
}

bool site_access_ask(const struct site_access *site, const char *path, const char *cookie,
                     struct curl_request request, struct curl_answer *answer,
                     struct problem *problem)
{
    struct time_limit time_limit = {.deadline_ms = clock_now_ms() + TIMEOUT_MS, .stop_fd = -1};
    struct endpoint endpoint = site->base;
    size_t length = strlen(endpoint.url);
    char storage[3 * SITE_LOGIN_BYTES];
    struct buffer headers = BUFFER_OVER(storage);

    snprintf(endpoint.url + length, sizeof endpoint.url - length, "%s", path);
    buffer_add(&headers, text_from(site->headers));
    if (site->cookies[0] || cookie)
        buffer_printf(&headers, "Cookie: %s%s%s\n", site->cookies,
                      site->cookies[0] && cookie ? "; " : "", cookie ? cookie : "");
    request.endpoint = &endpoint;
    request.authorities = &site->settings->authorities;
    request.headers = buffer_text(&headers);
    request.netrc = text_from(site->netrc);
    bool is_answered = curl_send(&request, &time_limit, answer, problem);
    sodium_memzero(storage, headers.length);
    if (!is_answered)
        problem_locate(problem, "no answer from %.200s", endpoint.url);
    return is_answered;
}

void site_access_wipe(struct site_access *site)
{
    sodium_memzero(site, sizeof *site);
}
