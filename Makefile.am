# One build for the whole tree. Each folder adds its files in its own local.mk.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir)/src -I$(builddir)/src -include config.h \
	-DSYSCONFDIR='"$(sysconfdir)"' -DPKGDATADIR='"$(pkgdatadir)"' \
	$(SODIUM_CFLAGS) $(JANSSON_CFLAGS) $(HIREDIS_CFLAGS) $(NETTLE_CFLAGS) \
	$(OPENSSL_CFLAGS) $(ZLIB_CFLAGS) $(FCGI_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = $(STRICT_CFLAGS) -pthread -fvisibility=hidden
AM_LDFLAGS = -Wl,--as-needed

# libcore is the code that libusagelog shares with the programs. libprogram is the rest of the
# programs' code, without their main functions.
noinst_LTLIBRARIES = libcore.la libprogram.la
libcore_la_SOURCES =
libcore_la_LIBADD = $(JANSSON_LIBS) $(SODIUM_LIBS)
libprogram_la_SOURCES =
libprogram_la_LIBADD = libcore.la $(OPENSSL_LIBS) $(HIREDIS_LIBS) $(FCGI_LIBS) $(NETTLE_LIBS) \
	$(ZLIB_LIBS)

bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS = $(check_PROGRAMS)
dist_pkgdata_DATA = data/events.json
EXTRA_DIST = .clang-format .clang-tidy debian docs scripts

# FILE.inc lists the bytes of FILE and a final NUL. C code includes it as an array's initializer.
EMBEDDED =
BUILT_SOURCES = $(EMBEDDED)
CLEANFILES = $(EMBEDDED) $(EXTRA_PROGRAMS)
EXTRA_DIST += $(EMBEDDED:.inc=)
%.inc: % Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	od -An -v -to1 $< | sed "s/ \([0-7]*\)/'\\\\\1',/g" >$@.new && echo 0, >>$@.new && mv $@.new $@

include src/base/local.mk
include src/config/local.mk
include src/events/local.mk
include src/figures/local.mk
include src/store/local.mk
include src/session/local.mk
include src/limits/local.mk
include src/library/local.mk
include src/browser/local.mk
include src/style/local.mk
include src/schema/local.mk
include src/fastcgi/local.mk
include src/service/local.mk
include src/health/local.mk
include src/ingest/local.mk
include src/visitor/local.mk
include src/pool/local.mk
include src/tally/local.mk
include src/counts/local.mk
include src/retention/local.mk
include src/history/local.mk
include src/report/local.mk
include src/export/local.mk
include src/local/local.mk
include src/cli/local.mk
include src/manual/local.mk
include conf/local.mk
include conf/container/local.mk
include docs/local.mk
include nginx/local.mk
include tests/local.mk
include tests/unit/local.mk
include tests/model/local.mk
include tests/fuzz/local.mk
include tests/bench/local.mk
