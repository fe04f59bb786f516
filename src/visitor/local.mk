libprogram_la_SOURCES += \
	src/visitor/me.c src/visitor/me.h \
	src/visitor/overview.c src/visitor/overview.h \
	src/visitor/page.c src/visitor/page.h \
	src/visitor/reply.c src/visitor/reply.h \
	src/visitor/words.c src/visitor/words.h

# The page has no script, so the browser's own preference chooses its theme.
src/visitor/styles.css: src/style/base.css src/visitor/page.css Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	(cd $(srcdir) && $(SED) -e '/^\/\*.*\*\/$$/d' -e 's/^  :root\[data-theme="dark"\]/  :root/' \
		-e 's/^@media screen {/@media screen and (prefers-color-scheme: dark) {/' \
		src/style/base.css src/visitor/page.css) >$@.new && mv $@.new $@

EMBEDDED += src/visitor/page.html.inc
BUILT_SOURCES += src/visitor/styles.css.inc
CLEANFILES += src/visitor/styles.css src/visitor/styles.css.inc
EXTRA_DIST += src/visitor/page.css
