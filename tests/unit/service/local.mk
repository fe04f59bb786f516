check_PROGRAMS += tests/unit/service/recent_test
check_PROGRAMS += tests/unit/service/recount_test
check_PROGRAMS += tests/unit/service/cookie_watch_test
