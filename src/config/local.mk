libcore_la_SOURCES += \
	src/config/env_file.c src/config/env_file.h \
	src/config/keys.c src/config/keys.h \
	src/config/setting_table.c src/config/setting_table.h \
	src/config/setting_value.c src/config/setting_value.h \
	src/config/settings.c src/config/settings.h

libprogram_la_SOURCES += src/config/watch.c src/config/watch.h
