libprogram_la_SOURCES += \
	src/service/answer.c src/service/answer.h \
	src/service/config.c src/service/config.h \
	src/service/cookie_watch.c src/service/cookie_watch.h \
	src/service/descriptors.c src/service/descriptors.h \
	src/service/exchange.h \
	src/service/faults.c src/service/faults.h \
	src/service/jobs.c src/service/jobs.h \
	src/service/log_ends.c src/service/log_ends.h \
	src/service/recount.c src/service/recount.h \
	src/service/refused_days.c src/service/refused_days.h \
	src/service/refused_events.c src/service/refused_events.h \
	src/service/route.h \
	src/service/service.c src/service/service.h \
	src/service/shared.c src/service/shared.h \
	src/service/stats.c src/service/stats.h \
	src/service/symptom.c src/service/symptom.h \
	src/service/volume.c src/service/volume.h
