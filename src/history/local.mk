libprogram_la_SOURCES += \
	src/history/cuts.c src/history/cuts.h \
	src/history/history.c src/history/history.h \
	src/history/notes.c src/history/notes.h \
	src/history/print.h \
	src/history/print_csv.c \
	src/history/print_json.c \
	src/history/print_table.c
