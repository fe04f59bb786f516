libprogram_la_SOURCES += \
	src/server/admit.c src/server/admit.h \
	src/server/answer.c src/server/answer.h \
	src/server/append.c src/server/append.h \
	src/server/child.c src/server/child.h \
	src/server/config.c src/server/config.h \
	src/server/detach.c src/server/detach.h \
	src/server/exchange.h \
	src/server/fastcgi.c src/server/fastcgi.h \
	src/server/faults.c src/server/faults.h \
	src/server/frame.c src/server/frame.h \
	src/server/listener.c src/server/listener.h \
	src/server/master.c src/server/master.h \
	src/server/metrics.c src/server/metrics.h \
	src/server/ping.c src/server/ping.h \
	src/server/preflight.c src/server/preflight.h \
	src/server/probes.c src/server/probes.h \
	src/server/request.c src/server/request.h \
	src/server/response.c src/server/response.h \
	src/server/route.c src/server/route.h \
	src/server/service.c src/server/service.h \
	src/server/shared.c src/server/shared.h \
	src/server/stats.c src/server/stats.h \
	src/server/systemd.c src/server/systemd.h \
	src/server/volume.c src/server/volume.h \
	src/server/worker.c src/server/worker.h
