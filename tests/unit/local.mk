# Each NAME_test is built from NAME_test.c alone, so it needs only its line in check_PROGRAMS.
check_LTLIBRARIES = libsupport.la
libsupport_la_SOURCES = tests/unit/support.c tests/unit/support.h
libsupport_la_CPPFLAGS = $(AM_CPPFLAGS) -DSOURCE_ROOT='"$(abs_top_srcdir)"'
libsupport_la_LIBADD = libprogram.la $(CMOCKA_LIBS)
AM_CPPFLAGS += -I$(srcdir)/tests
LDADD = libsupport.la

include tests/unit/base/local.mk
include tests/unit/events/local.mk
include tests/unit/export/local.mk
include tests/unit/history/local.mk
include tests/unit/report/local.mk
include tests/unit/tally/local.mk
include tests/unit/config/local.mk
include tests/unit/store/local.mk
include tests/unit/session/local.mk
include tests/unit/limits/local.mk
include tests/unit/fastcgi/local.mk
include tests/unit/service/local.mk
include tests/unit/ingest/local.mk
include tests/unit/pool/local.mk
