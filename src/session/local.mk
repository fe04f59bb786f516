libprogram_la_SOURCES += \
	src/session/base64url.c src/session/base64url.h \
	src/session/cookie.c src/session/cookie.h \
	src/session/day_tracker.c src/session/day_tracker.h \
	src/session/days_cookie.c src/session/days_cookie.h \
	src/session/flask_cookie.c src/session/flask_cookie.h \
	src/session/flask_session.c src/session/flask_session.h \
	src/session/identity.c src/session/identity.h \
	src/session/keyring.c src/session/keyring.h \
	src/session/own_cookie.c src/session/own_cookie.h \
	src/session/set_cookie.c src/session/set_cookie.h \
	src/session/signature.c src/session/signature.h
