#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/buffer.h"
#include "fuzz/fuzz.h"
#include "store/ledger.h"
#include "store/ledger_rescue.h"

static struct text parse_and_format(struct text text)
{
    struct ledger ledger = {0};
    struct problem problem;
    FILE *stream = fmemopen((char *)text.data, text.length, "r");
    struct text formatted = stream && ledger_read(&ledger, stream, FIGURES_ALL, &problem)
                                ? ledger_format(&ledger)
                                : (struct text){0};

    if (stream)
        fclose(stream);
    ledger_free(&ledger);
    return formatted;
}

/* Whatever is accepted must be written in a form that reads back the same. */
static void check_round_trip(struct text text)
{
    struct text first = parse_and_format(text);

    if (!first.data)
        return;
    struct text second = parse_and_format(first);
    FUZZ_REQUIRE(text_equals(first, second));
    free((char *)first.data);
    free((char *)second.data);
}

/* The fuzzer would never guess the checksum, so this appends the right one. */
static void check_with_checksum(const uint8_t *data, size_t size)
{
    size_t capacity = size + sizeof "crc32 01234567\n";
    struct buffer text = {.data = malloc(capacity), .capacity = capacity};

    buffer_add(&text, FUZZ_TEXT(data, size));
    buffer_printf(&text, "crc32 %08lx\n", crc32_z(0, data, size));
    check_round_trip(buffer_text(&text));
    free(text.data);
}

static void check_as_rescued(struct text text)
{
    struct file_content unpacked;
    int fd = memfd_create("ledger", 0);

    FUZZ_REQUIRE(file_write_all(fd, text) == 0);
    if (ledger_rescue_load(fd, &unpacked)) {
        check_round_trip(file_content_text(&unpacked));
        file_content_free(&unpacked);
    }
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_round_trip(FUZZ_TEXT(data, size));
    check_with_checksum(data, size);
    check_as_rescued(FUZZ_TEXT(data, size));
    return 0;
}
