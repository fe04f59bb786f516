libprogram_la_SOURCES += \
	src/tally/compact.c src/tally/compact.h \
	src/tally/digest.c src/tally/digest.h \
	src/tally/format.c src/tally/format.h \
	src/tally/format_csv.c \
	src/tally/format_json.c \
	src/tally/format_prometheus.c \
	src/tally/format_table.c \
	src/tally/metrics.c src/tally/metrics.h \
	src/tally/passage.c src/tally/passage.h \
	src/tally/path.c src/tally/path.h \
	src/tally/plan.c src/tally/plan.h \
	src/tally/presence.c src/tally/presence.h \
	src/tally/reclaim.c src/tally/reclaim.h \
	src/tally/rename.c src/tally/rename.h \
	src/tally/scan.c src/tally/scan.h \
	src/tally/site.c src/tally/site.h \
	src/tally/summarise.c src/tally/summarise.h \
	src/tally/tally.c src/tally/tally.h
