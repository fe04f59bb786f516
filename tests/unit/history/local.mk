check_PROGRAMS += tests/unit/history/withhold_test
check_PROGRAMS += tests/unit/history/bounds_test
check_PROGRAMS += tests/unit/history/history_test
