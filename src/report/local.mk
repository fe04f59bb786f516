libprogram_la_SOURCES += \
	src/report/data.c src/report/data.h \
	src/report/dated.c src/report/dated.h \
	src/report/declared.c src/report/declared.h \
	src/report/digest.c src/report/digest.h \
	src/report/digest_rows.c src/report/digest_rows.h \
	src/report/json.h \
	src/report/mark_line.c src/report/mark_line.h \
	src/report/marks.c src/report/marks.h \
	src/report/page.c src/report/page.h \
	src/report/sessions.c src/report/sessions.h

# Each module comes after those that it imports, and the frame comes last.
report_page = \
	src/style/logo.svg \
	src/report/page/theme.js \
	src/style/base.css \
	src/report/page/charts.css \
	src/report/page/table.css \
	src/report/page/time/time.css \
	src/report/page/graph/graph.css \
	src/report/page/print.css \
	src/report/page/dom.js \
	src/report/page/address.js \
	src/report/page/figures.js \
	src/report/page/time/dates.js \
	src/report/page/time/series.js \
	src/report/page/time/gaps.js \
	src/report/page/time/timeline.js \
	src/report/page/time/range.js \
	src/report/page/time/lines.js \
	src/report/page/time/measures.js \
	src/report/page/time/statistics.js \
	src/report/page/time/moves.js \
	src/report/page/time/changes.js \
	src/report/page/data.js \
	src/report/page/scope.js \
	src/report/page/charts.js \
	src/report/page/table.js \
	src/report/page/time/marks.js \
	src/report/page/time/chart.js \
	src/report/page/time/controls.js \
	src/report/page/tablist.js \
	src/report/page/graph/layout.js \
	src/report/page/graph/routes.js \
	src/report/page/graph/shapes.js \
	src/report/page/graph/viewport.js \
	src/report/page/graph/graph.js \
	src/report/page/graph/export.js \
	src/report/page/tabs/panels.js \
	src/report/page/tabs/histograms.js \
	src/report/page/tabs/changes.js \
	src/report/page/tabs/overview.js \
	src/report/page/tabs/trends.js \
	src/report/page/tabs/features.js \
	src/report/page/tabs/views.js \
	src/report/page/tabs/paths.js \
	src/report/page/tabs/funnels.js \
	src/report/page/tabs/reports.js \
	src/report/page/tabs/cohorts.js \
	src/report/page/tabs/return.js \
	src/report/page/tabs/events.js \
	src/report/page/main.js \
	src/report/page/page.html

src/report/bundle.html: src/report/bundle.awk $(report_page) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	(cd $(srcdir) && $(AWK) -f src/report/bundle.awk $(report_page)) >$@.new && mv $@.new $@

BUILT_SOURCES += src/report/bundle.html.inc
CLEANFILES += src/report/bundle.html src/report/bundle.html.inc
EXTRA_DIST += src/report/bundle.awk $(report_page)
