check_PROGRAMS += tests/unit/ingest/batch_key_test
