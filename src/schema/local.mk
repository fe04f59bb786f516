# What `usagelog schema` does.
libprogram_la_SOURCES += \
	src/schema/generate/c.c \
	src/schema/generate/generate.h \
	src/schema/generate/markdown.c \
	src/schema/generate/prose.c src/schema/generate/prose.h \
	src/schema/generate/python.c \
	src/schema/generate/c_names.c src/schema/generate/c_names.h \
	src/schema/generate/typescript.c \
	src/schema/schema_clashes.c src/schema/schema_clashes.h \
	src/schema/schema_diff.c src/schema/schema_diff.h \
	src/schema/schema_import.c src/schema/schema_import.h \
	src/schema/schema_page.c src/schema/schema_page.h \
	src/schema/schema_starter.c src/schema/schema_starter.h
AM_CPPFLAGS += -DLIBDIR='"$(libdir)"'
EMBEDDED += \
	src/schema/starter.json.inc \
	src/schema/generate/prelude.h.in.inc \
	src/schema/generate/prelude.py.inc \
	src/schema/generate/client.d.ts.in.inc
