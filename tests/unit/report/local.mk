check_PROGRAMS += tests/unit/report/withhold_test
check_PROGRAMS += tests/unit/report/marks_test
