libprogram_la_SOURCES += \
	src/report/data.c src/report/data.h \
	src/report/json.h \
	src/report/page.c src/report/page.h \
	src/report/sessions.c src/report/sessions.h \
	src/report/withhold.c src/report/withhold.h

EMBEDDED += \
	src/report/page/page.html.inc \
	src/report/page/theme.js.inc \
	src/report/page/base.css.inc \
	src/report/page/charts.css.inc \
	src/report/page/table.css.inc \
	src/report/page/graph/graph.css.inc \
	src/report/page/dom.js.inc \
	src/report/page/figures.js.inc \
	src/report/page/data.js.inc \
	src/report/page/charts.js.inc \
	src/report/page/table.js.inc \
	src/report/page/tablist.js.inc \
	src/report/page/graph/layout.js.inc \
	src/report/page/graph/shapes.js.inc \
	src/report/page/graph/viewport.js.inc \
	src/report/page/graph/graph.js.inc \
	src/report/page/graph/export.js.inc \
	src/report/page/tabs/panels.js.inc \
	src/report/page/tabs/overview.js.inc \
	src/report/page/tabs/views.js.inc \
	src/report/page/tabs/paths.js.inc \
	src/report/page/tabs/reports.js.inc \
	src/report/page/tabs/return.js.inc \
	src/report/page/tabs/events.js.inc \
	src/report/page/main.js.inc
