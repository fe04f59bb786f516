check_PROGRAMS += tests/unit/store/log_test
