check_PROGRAMS += tests/model/model_test
tests_model_model_test_SOURCES = tests/model/model_test.c \
	tests/model/compare.c tests/model/compare.h \
	tests/model/machine.c tests/model/machine.h \
	tests/model/model.c tests/model/model.h \
	tests/model/schemas.c tests/model/schemas.h
