check_PROGRAMS += tests/unit/base/text_test
check_PROGRAMS += tests/unit/base/json_scan_test
check_PROGRAMS += tests/unit/base/child_test
