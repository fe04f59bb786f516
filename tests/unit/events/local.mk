check_PROGRAMS += tests/unit/events/schema_file_test
