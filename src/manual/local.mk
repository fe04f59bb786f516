# What is made from the table of settings and the descriptions of the commands.
noinst_PROGRAMS = describe
describe_SOURCES = \
	src/manual/describe.c \
	src/manual/man_page.c src/manual/man_page.h \
	src/manual/setting_list.c src/manual/setting_list.h
describe_LDADD = libprogram.la

# A cross build cannot run describe, and so has no man pages.
if CAN_RUN_PROGRAMS
nodist_man_MANS = usagelog.1 usagelogd.8
endif
usagelog.1 usagelogd.8: %: $(srcdir)/src/manual/%.in describe$(EXEEXT) Makefile
	$(AM_V_GEN)sed -e 's|@VERSION[@]|$(VERSION)|' -e 's|@sysconfdir[@]|$(sysconfdir)|' \
		-e 's|@pkgdatadir[@]|$(pkgdatadir)|' -e 's|@docdir[@]|$(docdir)|' $< | \
	./describe >$@.new && mv $@.new $@
EXTRA_DIST += src/manual/usagelog.1.in src/manual/usagelogd.8.in src/manual/usagelog.env.in
CLEANFILES += usagelog.1 usagelogd.8

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = src/manual/completions/usagelog src/manual/completions/usagelogd

# These two are committed, for those who read the repository. A test fails when they are stale.
.PHONY: update-settings
update-settings: describe$(EXEEXT)
	./describe <$(srcdir)/src/manual/usagelog.env.in >settings.new
	mv settings.new $(srcdir)/conf/usagelog.env
	sed -e '/^| `[A-Z_]*` |/d' -e '/^| Name | Default |/{N;s/.*/@MARKDOWN_SETTINGS@/;}' \
		$(srcdir)/docs/settings.md | ./describe >settings.new
	mv settings.new $(srcdir)/docs/settings.md
