libprogram_la_SOURCES += src/maintain/schedule.c src/maintain/schedule.h
