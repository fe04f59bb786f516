EMBEDDED += src/limits/admit.lua.inc
libprogram_la_SOURCES += \
	src/limits/address_hash.c src/limits/address_hash.h \
	src/limits/fallback.c src/limits/fallback.h \
	src/limits/limits.c src/limits/limits.h \
	src/limits/protocol.c src/limits/protocol.h \
	src/limits/redis.c src/limits/redis.h \
	src/limits/redis_connection.c src/limits/redis_connection.h \
	src/limits/redis_dialer.c src/limits/redis_dialer.h \
	src/limits/redis_error.c src/limits/redis_error.h \
	src/limits/redis_probe.c src/limits/redis_probe.h \
	src/limits/redis_route.c src/limits/redis_route.h \
	src/limits/redis_script.h \
	src/limits/redis_stream.c src/limits/redis_stream.h \
	src/limits/redis_url.c src/limits/redis_url.h \
	src/limits/refusals.c src/limits/refusals.h
