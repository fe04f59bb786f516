libprogram_la_SOURCES += \
	src/history/bounds.c src/history/bounds.h \
	src/history/calendar.c src/history/calendar.h \
	src/history/cohorts.c src/history/cohorts.h \
	src/history/history.c src/history/history.h \
	src/history/notes.c src/history/notes.h \
	src/history/print.h \
	src/history/print_csv.c \
	src/history/print_json.c \
	src/history/print_table.c \
	src/history/selection.c src/history/selection.h \
	src/history/sessions.c src/history/sessions.h \
	src/history/visit_rows.c src/history/visit_rows.h \
	src/history/withhold.c src/history/withhold.h
