libcore_la_SOURCES += \
	src/base/address.c src/base/address.h \
	src/base/buffer.c src/base/buffer.h \
	src/base/clock.c src/base/clock.h \
	src/base/diag.c src/base/diag.h \
	src/base/file.c src/base/file.h \
	src/base/json_build.h \
	src/base/json_scan.c src/base/json_scan.h \
	src/base/macros.h \
	src/base/problem.c src/base/problem.h \
	src/base/random.c src/base/random.h \
	src/base/string_stream.h \
	src/base/text.c src/base/text.h \
	src/base/units.c src/base/units.h \
	src/base/utf8.c src/base/utf8.h

libprogram_la_SOURCES += \
	src/base/array.h \
	src/base/child.c src/base/child.h \
	src/base/counters.c src/base/counters.h \
	src/base/date.c src/base/date.h \
	src/base/progress.c src/base/progress.h
