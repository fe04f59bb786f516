check_PROGRAMS += tests/unit/session/identity_test
