check_PROGRAMS += tests/unit/export/collection_test
check_PROGRAMS += tests/unit/export/endpoint_test
check_PROGRAMS += tests/unit/export/subprocess_test
