check_PROGRAMS += tests/unit/server/frame_test
check_PROGRAMS += tests/unit/server/stages_test
check_PROGRAMS += tests/unit/server/recent_test
