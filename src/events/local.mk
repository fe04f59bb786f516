libcore_la_SOURCES += \
	src/events/batch.c src/events/batch.h \
	src/events/buckets.c src/events/buckets.h \
	src/events/event.c src/events/event.h \
	src/events/feature.c src/events/feature.h \
	src/events/funnel.c src/events/funnel.h \
	src/events/line.c src/events/line.h \
	src/events/role.c src/events/role.h \
	src/events/schema.c src/events/schema.h \
	src/events/schema_file.c src/events/schema_file.h \
	src/events/schema_json.c src/events/schema_json.h

# Reading, which libusagelog has no use for.
libprogram_la_SOURCES += \
	src/events/entry.c src/events/entry.h \
	src/events/funnel_key.c src/events/funnel_key.h \
	src/events/line_cache.c src/events/line_cache.h \
	src/events/pattern.c src/events/pattern.h \
	src/events/reader.c src/events/reader.h \
	src/events/totals.c src/events/totals.h \
	src/events/visit.h \
	src/events/visitor_days.c src/events/visitor_days.h
