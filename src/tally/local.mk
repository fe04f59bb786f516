libprogram_la_SOURCES += \
	src/tally/digest.c src/tally/digest.h \
	src/tally/passage.c src/tally/passage.h \
	src/tally/path.c src/tally/path.h \
	src/tally/presence.c src/tally/presence.h \
	src/tally/rename.c src/tally/rename.h \
	src/tally/scan.c src/tally/scan.h \
	src/tally/site.c src/tally/site.h \
	src/tally/tally.c src/tally/tally.h
