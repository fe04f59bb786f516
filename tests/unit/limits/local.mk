check_PROGRAMS += tests/unit/limits/redis_url_test
check_PROGRAMS += tests/unit/limits/fallback_test
check_PROGRAMS += tests/unit/limits/redis_error_test
check_PROGRAMS += tests/unit/limits/redis_test
check_PROGRAMS += tests/unit/limits/refusals_test
