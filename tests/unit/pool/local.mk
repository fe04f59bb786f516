check_PROGRAMS += tests/unit/pool/stages_test
