libcore_la_SOURCES += \
	src/events/event.c src/events/event.h \
	src/events/line.c src/events/line.h \
	src/events/schema.c src/events/schema.h \
	src/events/schema_file.c src/events/schema_file.h
