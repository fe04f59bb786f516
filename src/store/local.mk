libcore_la_SOURCES += \
	src/store/log.c src/store/log.h \
	src/store/log_id.c src/store/log_id.h \
	src/store/root.c src/store/root.h
