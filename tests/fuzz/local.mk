# `make fuzzers` needs clang and the flags that scripts/fuzz configures.
FUZZERS =
FUZZERS += tests/fuzz/batch_fuzz
FUZZERS += tests/fuzz/cookies_fuzz
FUZZERS += tests/fuzz/collection_fuzz
FUZZERS += tests/fuzz/env_file_fuzz
FUZZERS += tests/fuzz/ledger_fuzz
FUZZERS += tests/fuzz/marks_fuzz
FUZZERS += tests/fuzz/reader_fuzz
FUZZERS += tests/fuzz/flask_session_fuzz
FUZZERS += tests/fuzz/redis_url_fuzz
FUZZERS += tests/fuzz/request_fuzz
FUZZERS += tests/fuzz/schema_fuzz

.PHONY: fuzzers
fuzzers: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) $(FUZZERS)

tests/fuzz/%_fuzz: tests/fuzz/%_fuzz.c libsupport.la
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && \
	$(LIBTOOL) --quiet --tag=CC --mode=link $(COMPILE) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^

CLEANFILES += $(FUZZERS)
EXTRA_DIST += $(FUZZERS:=.c) tests/fuzz/fuzz.h tests/fuzz/visitor.h tests/fuzz/corpus
