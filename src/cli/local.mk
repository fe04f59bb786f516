bin_PROGRAMS += usagelog usagelogd
usagelog_SOURCES = src/cli/usagelog.c
usagelog_LDADD = libprogram.la
usagelogd_SOURCES = src/cli/usagelogd.c
usagelogd_LDADD = libprogram.la

# What commands share.
libprogram_la_SOURCES += \
	src/cli/command.c src/cli/command.h \
	src/cli/commands.c src/cli/commands.h \
	src/cli/findings.c src/cli/findings.h \
	src/cli/help.c src/cli/help.h \
	src/cli/key_values.c src/cli/key_values.h \
	src/cli/output.c src/cli/output.h \
	src/cli/parse_option.c src/cli/parse_option.h \
	src/cli/previous_output.c src/cli/previous_output.h \
	src/cli/reading.c src/cli/reading.h \
	src/cli/site_access.c src/cli/site_access.h \
	src/cli/site_ping.c src/cli/site_ping.h \
	src/cli/uncounted.c src/cli/uncounted.h \
	src/cli/workspace.c src/cli/workspace.h

# The commands.
libprogram_la_SOURCES += src/cli/compact.c
libprogram_la_SOURCES += src/cli/counts.c
libprogram_la_SOURCES += src/cli/forget.c
libprogram_la_SOURCES += src/cli/history.c
libprogram_la_SOURCES += src/cli/snapshot.c
libprogram_la_SOURCES += src/cli/reclaim.c
libprogram_la_SOURCES += src/cli/status.c
libprogram_la_SOURCES += src/cli/devices.c
libprogram_la_SOURCES += src/cli/digest.c
libprogram_la_SOURCES += src/cli/keygen.c
libprogram_la_SOURCES += src/cli/maintain.c
libprogram_la_SOURCES += src/cli/marker.c
libprogram_la_SOURCES += src/cli/ping.c
libprogram_la_SOURCES += src/cli/push.c
libprogram_la_SOURCES += src/cli/report.c
libprogram_la_SOURCES += src/cli/record.c
libprogram_la_SOURCES += src/cli/routes.c
EMBEDDED += nginx/routes.conf.inc
libprogram_la_SOURCES += src/cli/schema.c
