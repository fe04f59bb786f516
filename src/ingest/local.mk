libprogram_la_SOURCES += \
	src/ingest/admit.c src/ingest/admit.h \
	src/ingest/append.c src/ingest/append.h \
	src/ingest/batch_key.c src/ingest/batch_key.h \
	src/ingest/ingest.c src/ingest/ingest.h \
	src/ingest/reply.c src/ingest/reply.h
