libprogram_la_SOURCES += \
	src/counts/format.c src/counts/format.h \
	src/counts/format_csv.c \
	src/counts/format_json.c \
	src/counts/format_prometheus.c \
	src/counts/format_table.c \
	src/counts/metrics.c src/counts/metrics.h
