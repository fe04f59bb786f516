#include "fastcgi/response.h"

static const char *status_line(unsigned status)
{
    static const struct {
        unsigned status;
        const char *line;
    } lines[] = {
        {204, "204 No Content"},
        {200, "200 OK"},
        {303, "303 See Other"},
        {400, "400 Bad Request"},
        {403, "403 Forbidden"},
        {404, "404 Not Found"},
        {405, "405 Method Not Allowed"},
        {413, "413 Content Too Large"},
        {422, "422 Unprocessable Content"},
        {429, "429 Too Many Requests"},
        {507, "507 Insufficient Storage"},
    };

    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (lines[i].status == status)
            return lines[i].line;
    return "503 Service Unavailable";
}

void response_add_header(struct buffer *response, struct text name, struct text value)
{
    buffer_add(response, name);
    buffer_add(response, TEXT(": "));
    buffer_add(response, value);
    buffer_add(response, TEXT("\r\n"));
}

void response_start(struct buffer *response, unsigned status)
{
    response_add_header(response, TEXT("Status"), text_from(status_line(status)));
    response_add_header(response, TEXT("Cache-Control"), TEXT("no-store"));
}

void response_add_cookie(struct buffer *response, struct text value)
{
    if (value.length > 0)
        response_add_header(response, TEXT("Set-Cookie"), value);
}

void response_add_error(struct buffer *response, const char *message)
{
    buffer_add(response, TEXT("Content-Type: application/json\r\nContent-Length: "));
    buffer_add_number(response, sizeof "{\"error\":\"\"}" - 1 + strlen(message));
    buffer_add(response, TEXT("\r\n\r\n{\"error\":\""));
    buffer_add(response, text_from(message));
    buffer_add(response, TEXT("\"}"));
}
