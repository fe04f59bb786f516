# libusagelog. Its interface only ever grows, so the number in its file name stays 0: for an
# addition, raise the first and last parts of -version-info. The library keeps state for the life of
# the process, so -z nodelete stops dlclose from unloading it.
lib_LTLIBRARIES = libusagelog.la
include_HEADERS = src/library/usagelog.h
libusagelog_la_SOURCES = \
	src/library/interruptions.c src/library/interruptions.h \
	src/library/library.c
libusagelog_la_LIBADD = libcore.la
libusagelog_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 -export-symbols-regex '^usagelog_' \
	-Wl,-z,nodelete

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = usagelog.pc
usagelog.pc: src/library/usagelog.pc.in Makefile
	$(AM_V_GEN)sed -e 's|@prefix[@]|$(prefix)|' -e 's|@libdir[@]|$(libdir)|' \
		-e 's|@includedir[@]|$(includedir)|' -e 's|@pkgdatadir[@]|$(pkgdatadir)|' \
		-e 's|@VERSION[@]|$(VERSION)|' $< >$@
EXTRA_DIST += src/library/usagelog.pc.in
CLEANFILES += usagelog.pc
