libprogram_la_SOURCES += \
	src/retention/compact.c src/retention/compact.h \
	src/retention/plan.c src/retention/plan.h \
	src/retention/reclaim.c src/retention/reclaim.h \
	src/retention/schedule.c src/retention/schedule.h \
	src/retention/summarise.c src/retention/summarise.h
