libprogram_la_SOURCES += \
	src/fastcgi/allowlist.c src/fastcgi/allowlist.h \
	src/fastcgi/fastcgi.c src/fastcgi/fastcgi.h \
	src/fastcgi/frame.c src/fastcgi/frame.h \
	src/fastcgi/request.c src/fastcgi/request.h \
	src/fastcgi/response.c src/fastcgi/response.h
