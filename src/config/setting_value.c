#include "config/setting_value.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/address.h"
#include "base/units.h"

enum { HTTP_PORT = 80, HTTPS_PORT = 443 };

static bool read_boolean(struct text value, bool *flag)
{
    *flag = text_equals_any_case(value, TEXT("true")) || text_equals(value, TEXT("1"));
    return *flag || text_equals_any_case(value, TEXT("false")) || text_equals(value, TEXT("0"));
}

/* Any value but false or 0 disables recording: someone who wrote "yes" wanted it off. */
static void parse_opt_out(struct text value, struct opt_out *opt_out)
{
    if (read_boolean(value, &opt_out->active))
        return;
    opt_out->active = true;
    snprintf(opt_out->unrecognised, sizeof opt_out->unrecognised, "%.*s", TEXT_ARGS(value));
}

static bool parse_number(const struct setting *setting, struct text value, uint64_t *number,
                         struct problem *problem)
{
    if (text_to_number(value, number) && *number >= setting->minimum && *number <= setting->maximum)
        return true;
    return FAIL(problem, "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", in digits",
                setting->name, setting->minimum, setting->maximum);
}

static bool parse_duration(const struct setting *setting, struct text value, uint64_t *seconds,
                           struct problem *problem)
{
    char storage[SETTINGS_NAME_BYTES];
    struct buffer most = BUFFER_OVER(storage);

    if (units_parse(value, units_of_time, seconds) && *seconds <= setting->maximum)
        return true;
    units_format(&most, units_of_time, setting->maximum);
    return FAIL(problem,
                "%s must be 0, or a whole number and a unit, such as 12h, 31d or 2w, up to %.*s",
                setting->name, TEXT_ARGS(buffer_text(&most)));
}

static bool parse_cookie_mode(const struct setting *setting, struct text value,
                              enum cookie_mode *mode, struct problem *problem)
{
    *mode = text_equals_any_case(value, TEXT("flask")) ? COOKIE_FLASK : COOKIE_OWN;
    if (*mode == COOKIE_OWN && !text_equals_any_case(value, TEXT("own")))
        return FAIL(problem, "%s must be own or flask", setting->name);
    return true;
}

static bool add_home(struct buffer *path)
{
    struct text home = text_from(getenv("HOME"));
    struct passwd account;
    struct passwd *found = NULL;
    char storage[SETTINGS_LIST_BYTES];

    if (home.length == 0 && getpwuid_r(geteuid(), &account, storage, sizeof storage, &found) == 0 &&
        found)
        home = text_from(found->pw_dir);
    buffer_add(path, home);
    buffer_add_byte(path, '/');
    return home.length > 0;
}

static bool add_route(struct text value, struct buffer *route)
{
    buffer_add_byte(route, '/');
    while (value.length > 0) {
        struct text segment = text_take(&value, '/');
        if (segment.length == 0)
            continue;
        if (!text_is_made_of(segment, TEXT_ALPHANUMERIC "-._~!$&()*+=@"))
            return false;
        buffer_add(route, segment);
        buffer_add_byte(route, '/');
    }
    return true;
}

static void add_lower_case(struct buffer *buffer, struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        buffer_add_byte(buffer, (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte));
    }
}

/* A browser writes an IPv6 address in its shortest form, but never with dots. */
static void add_ipv6(struct buffer *origins, const char *host)
{
    struct in6_addr ip;
    char shortest[INET6_ADDRSTRLEN];

    if (inet_pton(AF_INET6, host, &ip) == 1 &&
        inet_ntop(AF_INET6, &ip, shortest, sizeof shortest) && !strchr(shortest, '.'))
        host = shortest;
    buffer_add_byte(origins, '[');
    add_lower_case(origins, text_from(host));
    buffer_add_byte(origins, ']');
}

/* A browser leaves out the scheme's default port. What cannot be parsed is only lower-cased. */
static void add_authority(struct buffer *origins, struct text scheme, struct text authority)
{
    uint16_t usual = text_equals_any_case(scheme, TEXT("https"))  ? HTTPS_PORT
                     : text_equals_any_case(scheme, TEXT("http")) ? HTTP_PORT
                                                                  : 0;
    struct host_port address;

    if (!address_parse_host_port(&address, authority, usual)) {
        add_lower_case(origins, authority);
        return;
    }
    if (authority.data[0] == '[')
        add_ipv6(origins, address.host);
    else
        add_lower_case(origins, text_from(address.host));
    if (address.port != usual)
        buffer_printf(origins, ":%u", address.port);
}

/* Leaves each origin as a browser sends it, with bare commas between them. */
static bool add_origins(struct text value, struct buffer *origins)
{
    while (value.length > 0) {
        struct text rest = text_trim(text_take(&value, ','));
        if (rest.length == 0)
            continue;
        struct text scheme = text_take(&rest, ':');
        if (!text_is_made_of(scheme, TEXT_ALPHANUMERIC "+-.") || !text_skip(&rest, TEXT("//")))
            return false;
        struct text authority = text_take(&rest, '/');
        if (!text_is_made_of(authority, TEXT_ALPHANUMERIC "-._:[]") ||
            (rest.length > 0 && !text_is_made_of(rest, "/")))
            return false;
        if (origins->length > 0)
            buffer_add_byte(origins, ',');
        add_lower_case(origins, scheme);
        buffer_add(origins, TEXT("://"));
        add_authority(origins, scheme, authority);
    }
    return true;
}

static const char *advise_on_origins(struct text value)
{
    for (size_t i = 0; i < value.length; i++)
        if (strchr("*\\^$(|", value.data[i]))
            return "takes no * or pattern; write out each origin, as in "
                   "https://example.org,https://app.example.org, or remove the setting if only "
                   "the site's own pages post";
    return "must list origins such as https://example.org, each with a scheme and no path, and "
           "with a host outside ASCII in its xn-- form";
}

/* Returns what is wrong with the value, or NULL. */
static const char *add_string(enum setting_kind kind, struct text value, struct buffer *string)
{
    if (kind == SETTING_ROUTE)
        return add_route(value, string) ? NULL : "must be a URL's path, such as /visualizer/";
    if (kind == SETTING_ORIGINS)
        return add_origins(value, string) ? NULL : advise_on_origins(value);
    if (kind == SETTING_TOKEN && !text_is_made_of(value, TEXT_HTTP_TOKEN))
        return "must be a cookie's name: letters, digits, '-', '_' and '.'";
    if (kind == SETTING_PATH && text_skip(&value, TEXT("~/")) && !add_home(string))
        return "is under a home directory that is unknown; set HOME, or give a full path";
    buffer_add(string, value);
    return NULL;
}

static bool parse_string(const struct setting *setting, struct text value, char *member,
                         struct problem *problem)
{
    struct buffer string = {.data = member, .capacity = setting->size - 1};
    const char *fault = add_string(setting->kind, value, &string);

    member[string.length] = '\0';
    if (fault)
        return FAIL(problem, "%s %s", setting->name, fault);
    if (string.overflowed)
        return FAIL(problem, "%s is too long; keep it within %zu bytes", setting->name,
                    string.capacity);
    return true;
}

bool setting_value_parse(const struct setting *setting, struct text value,
                         struct settings *settings, struct problem *problem)
{
    void *member = (char *)settings + setting->offset;

    switch (setting->kind) {
    case SETTING_BOOLEAN:
        return read_boolean(value, member) ||
               FAIL(problem, "%s is not a boolean; set it to true, false, 1 or 0", setting->name);
    case SETTING_OPT_OUT:
        parse_opt_out(value, member);
        return true;
    case SETTING_NUMBER:
        return parse_number(setting, value, member, problem);
    case SETTING_DURATION:
        return parse_duration(setting, value, member, problem);
    case SETTING_COOKIE_MODE:
        return parse_cookie_mode(setting, value, member, problem);
    default:
        return parse_string(setting, value, member, problem);
    }
}

static const char *name_value(enum setting_kind kind, const void *member)
{
    switch (kind) {
    case SETTING_BOOLEAN:
        return *(const bool *)member ? "true" : "false";
    case SETTING_OPT_OUT:
        return ((const struct opt_out *)member)->active ? "true" : "false";
    case SETTING_COOKIE_MODE:
        return *(const enum cookie_mode *)member == COOKIE_FLASK ? "flask" : "own";
    case SETTING_SECRET:
        return *(const char *)member ? "(hidden)" : "";
    default:
        return member;
    }
}

void setting_value_format(const struct setting *setting, const struct settings *settings,
                          struct buffer *buffer)
{
    const void *member = (const char *)settings + setting->offset;

    if (setting->kind == SETTING_NUMBER)
        buffer_add_number(buffer, *(const uint64_t *)member);
    else if (setting->kind == SETTING_DURATION)
        units_format(buffer, units_of_time, *(const uint64_t *)member);
    else
        buffer_add(buffer, text_from(name_value(setting->kind, member)));
}
