libprogram_la_SOURCES += \
	src/tally/analyser.c src/tally/analyser.h \
	src/tally/funnels.c src/tally/funnels.h \
	src/tally/interpret.c src/tally/interpret.h \
	src/tally/interpret_funnels.c \
	src/tally/interpret_paths.c \
	src/tally/interpret_visits.c \
	src/tally/paths.c src/tally/paths.h \
	src/tally/presence.c src/tally/presence.h \
	src/tally/rename.c src/tally/rename.h \
	src/tally/scan.c src/tally/scan.h \
	src/tally/site.c src/tally/site.h \
	src/tally/tally.c src/tally/tally.h \
	src/tally/unknown.c src/tally/unknown.h \
	src/tally/visits.c src/tally/visits.h
