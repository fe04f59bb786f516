check_PROGRAMS += tests/unit/fastcgi/frame_test
