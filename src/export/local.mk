libprogram_la_SOURCES += \
	src/export/collection.c src/export/collection.h \
	src/export/consent.c src/export/consent.h \
	src/export/curl.c src/export/curl.h \
	src/export/endpoint.c src/export/endpoint.h \
	src/export/payload.c src/export/payload.h \
	src/export/push.c src/export/push.h \
	src/export/subprocess.c src/export/subprocess.h
