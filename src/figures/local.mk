libprogram_la_SOURCES += \
	src/figures/figures.c src/figures/figures.h \
	src/figures/row.c src/figures/row.h \
	src/figures/timeline.c src/figures/timeline.h
