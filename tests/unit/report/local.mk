check_PROGRAMS += tests/unit/report/marks_test
