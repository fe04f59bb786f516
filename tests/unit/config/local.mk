check_PROGRAMS += tests/unit/config/env_file_test
check_PROGRAMS += tests/unit/config/keys_test
