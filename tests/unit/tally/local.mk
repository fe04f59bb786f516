check_PROGRAMS += tests/unit/tally/tally_test
