# The browser client.
dist_pkgdata_DATA += src/client/usagelog-client.js
EXTRA_DIST += src/client/demo

# libusagelog. Its interface only ever grows, so the number in its file name stays 0: for an
# addition, raise the first and last parts of -version-info. It keeps state, so dlclose leaves it.
lib_LTLIBRARIES = libusagelog.la
include_HEADERS = src/client/usagelog.h
libusagelog_la_SOURCES = src/client/library.c src/client/shield.c src/client/shield.h
libusagelog_la_LIBADD = libcore.la
libusagelog_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 -export-symbols-regex '^usagelog_' \
	-Wl,-z,nodelete

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = usagelog.pc
usagelog.pc: src/client/usagelog.pc.in Makefile
	$(AM_V_GEN)sed -e 's|@prefix[@]|$(prefix)|' -e 's|@libdir[@]|$(libdir)|' \
		-e 's|@includedir[@]|$(includedir)|' -e 's|@pkgdatadir[@]|$(pkgdatadir)|' \
		-e 's|@VERSION[@]|$(VERSION)|' $< >$@
EXTRA_DIST += src/client/usagelog.pc.in
CLEANFILES += usagelog.pc

# What `usagelog schema` does.
libprogram_la_SOURCES += \
	src/client/generate/c.c \
	src/client/generate/generate.h \
	src/client/generate/markdown.c \
	src/client/generate/prose.c src/client/generate/prose.h \
	src/client/generate/python.c \
	src/client/generate/c_names.c src/client/generate/c_names.h \
	src/client/generate/typescript.c \
	src/client/schema_clashes.c src/client/schema_clashes.h \
	src/client/schema_diff.c src/client/schema_diff.h \
	src/client/schema_import.c src/client/schema_import.h \
	src/client/schema_page.c src/client/schema_page.h
AM_CPPFLAGS += -DLIBDIR='"$(libdir)"'
EMBEDDED += \
	src/client/generate/prelude.h.in.inc \
	src/client/generate/prelude.py.inc \
	src/client/generate/client.d.ts.in.inc
