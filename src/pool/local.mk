libprogram_la_SOURCES += \
	src/pool/detach.c src/pool/detach.h \
	src/pool/listener.c src/pool/listener.h \
	src/pool/master.c src/pool/master.h \
	src/pool/peers.c src/pool/peers.h \
	src/pool/ping.c src/pool/ping.h \
	src/pool/preflight.c src/pool/preflight.h \
	src/pool/routes.c src/pool/routes.h \
	src/pool/schema_change.c src/pool/schema_change.h \
	src/pool/stages.c src/pool/stages.h \
	src/pool/systemd.c src/pool/systemd.h \
	src/pool/worker.c src/pool/worker.h
