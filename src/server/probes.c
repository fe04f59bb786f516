#include "server/probes.h"

#include "server/metrics.h"
#include "server/response.h"
#include "server/volume.h"

static void answer_in_words(struct buffer *response, unsigned status, const char *words)
{
    response_start(response, status);
    buffer_printf(response, "Content-Type: text/plain; charset=utf-8\r\n\r\n%s\n", words);
}

/* A pool that is told to record nothing is ready whatever state its volume is in. */
static void answer_readyz(struct service *service, const struct request *request,
                          struct buffer *response)
{
    if ((request->expects_hosted && !service->settings->hosted) ||
        (!service->settings->opt_out.active && volume_error(service) != 0))
        answer_in_words(response, 503, "unavailable");
    else if (config_uses_redis(service->config) && !service_redis_is_up(service))
        answer_in_words(response, 200, "degraded");
    else
        answer_in_words(response, 200, "ok");
}

void probes_answer(struct service *service, const struct request *request, struct text name,
                   struct buffer *response)
{
    bool is_healthz = text_equals(name, TEXT("healthz"));
    bool is_readyz = text_equals(name, TEXT("readyz"));

    if (!is_healthz && !is_readyz && !text_equals(name, TEXT("metrics"))) {
        response_start(response, 404);
        response_add_error(response, "expected the ingest route, healthz, readyz or metrics");
    } else if (!text_equals(request->method, TEXT("GET")) &&
               !text_equals(request->method, TEXT("HEAD"))) {
        response_start(response, 405);
        buffer_add(response, TEXT("Allow: GET, HEAD\r\n"));
        response_add_error(response, "expected GET");
    } else if (is_healthz) {
        answer_in_words(response, 200, "ok");
    } else if (is_readyz) {
        answer_readyz(service, request, response);
    } else {
        response_start(response, 200);
        buffer_add(response,
                   TEXT("Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n\r\n"));
        metrics_write(service, response);
    }
}
