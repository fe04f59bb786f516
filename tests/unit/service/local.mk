check_PROGRAMS += tests/unit/service/recent_test
