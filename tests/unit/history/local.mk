check_PROGRAMS += tests/unit/history/withhold_test
