libprogram_la_SOURCES += \
	src/local/app_start.c src/local/app_start.h \
	src/local/exporter.c src/local/exporter.h \
	src/local/launch.c src/local/launch.h
