libprogram_la_SOURCES += \
	src/figures/figures.c src/figures/figures.h \
	src/figures/row.c src/figures/row.h \
	src/figures/rules.c src/figures/rules.h \
	src/figures/section.c src/figures/section.h \
	src/figures/spelling.c src/figures/spelling.h \
	src/figures/timeline.c src/figures/timeline.h
