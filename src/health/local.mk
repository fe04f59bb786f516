libprogram_la_SOURCES += \
	src/health/diagnosis.c src/health/diagnosis.h \
	src/health/health.c src/health/health.h \
	src/health/log_count.c src/health/log_count.h \
	src/health/metrics.c src/health/metrics.h \
	src/health/probes.c src/health/probes.h \
	src/health/site_check.c src/health/site_check.h
