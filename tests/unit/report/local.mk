check_PROGRAMS += tests/unit/report/withhold_test
