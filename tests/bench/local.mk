# `make bench` runs each benchmark in turn, on the programs installed under bench-prefix/.
# `make bench BENCHMARKS=bench-NAME` runs one.
BENCHMARKS =
BENCH_DESTDIR = $(abs_builddir)/bench-prefix
BENCH_RUN = USAGELOG_PREFIX='$(BENCH_DESTDIR)$(prefix)' \
	USAGE_SCHEMA='$(abs_srcdir)/data/events.json' PYTHONPATH='$(abs_srcdir)/tests/system'

.PHONY: bench
bench:
	$(MAKE) $(AM_MAKEFLAGS) -s install DESTDIR='$(BENCH_DESTDIR)' >/dev/null
	for benchmark in $(BENCHMARKS); do $(MAKE) $(AM_MAKEFLAGS) -s $$benchmark || exit; done

clean-local:
	rm -rf '$(BENCH_DESTDIR)'

BENCHMARKS += bench-emit
.PHONY: bench-emit
bench-emit:
	$(BENCH_RUN) /usr/bin/python3 $(srcdir)/tests/bench/emit.py
EXTRA_DIST += tests/bench/emit.c tests/bench/emit.py

BENCHMARKS += bench-scan
.PHONY: bench-scan
bench-scan:
	$(BENCH_RUN) /usr/bin/python3 $(srcdir)/tests/bench/scan.py
EXTRA_DIST += tests/bench/scan.py

BENCHMARKS += bench-peak
.PHONY: bench-peak
bench-peak:
	$(BENCH_RUN) /usr/bin/python3 $(srcdir)/tests/bench/peak.py
EXTRA_DIST += tests/bench/peak.py

BENCHMARKS += bench-newcomers
.PHONY: bench-newcomers
bench-newcomers:
	$(BENCH_RUN) /usr/bin/python3 $(srcdir)/tests/bench/newcomers.py
EXTRA_DIST += tests/bench/newcomers.py

BENCHMARKS += bench-ingest
EXTRA_PROGRAMS += tests/bench/distance tests/bench/responder
tests_bench_distance_LDADD =
tests_bench_responder_LDADD = $(FCGI_LIBS)
.PHONY: bench-ingest
bench-ingest: tests/bench/distance tests/bench/responder
	$(BENCH_RUN) /usr/bin/python3 $(srcdir)/tests/bench/ingest.py tests/bench $(SCENARIOS)
EXTRA_DIST += tests/bench/flask_route.py tests/bench/ingest.py tests/bench/post.lua
