check_PROGRAMS += tests/unit/history/withhold_test
check_PROGRAMS += tests/unit/history/cuts_test
