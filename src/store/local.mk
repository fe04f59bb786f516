libcore_la_SOURCES += \
	src/store/creation_lock.c src/store/creation_lock.h \
	src/store/local_log.c src/store/local_log.h \
	src/store/log.c src/store/log.h \
	src/store/log_id.c src/store/log_id.h \
	src/store/log_place.c src/store/log_place.h \
	src/store/root.c src/store/root.h

# Reading and retention, which libusagelog has no use for.
libprogram_la_SOURCES += \
	src/store/archive.c src/store/archive.h \
	src/store/batch_list.c src/store/batch_list.h \
	src/store/data_loss.c src/store/data_loss.h \
	src/store/erase.c src/store/erase.h \
	src/store/ledger.c src/store/ledger.h \
	src/store/ledger_file.c src/store/ledger_file.h \
	src/store/ledger_lines.c src/store/ledger_lines.h \
	src/store/ledger_lock.c src/store/ledger_lock.h \
	src/store/ledger_rescue.c src/store/ledger_rescue.h \
	src/store/ledger_write.c \
	src/store/log_list.c src/store/log_list.h \
	src/store/note.c src/store/note.h \
	src/store/own_files.c src/store/own_files.h \
	src/store/refused.c src/store/refused.h \
	src/store/rewrite.c src/store/rewrite.h \
	src/store/survey.c src/store/survey.h \
	src/store/sweep.c src/store/sweep.h \
	src/store/taken.c src/store/taken.h \
	src/store/tombstones.c src/store/tombstones.h
