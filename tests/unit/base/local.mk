check_PROGRAMS += tests/unit/base/text_test
