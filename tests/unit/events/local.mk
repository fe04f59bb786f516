check_PROGRAMS += tests/unit/events/schema_file_test
check_PROGRAMS += tests/unit/events/entry_test
check_PROGRAMS += tests/unit/events/reader_test
check_PROGRAMS += tests/unit/events/batch_test
check_PROGRAMS += tests/unit/events/buckets_test
