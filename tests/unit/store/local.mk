check_PROGRAMS += tests/unit/store/log_test
check_PROGRAMS += tests/unit/store/batch_list_test
