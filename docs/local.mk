# Every page is installed, so a new one needs no line here.
MANUAL = $(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.png)

.PHONY: install-manual uninstall-manual
install-data-local: install-manual
install-manual:
	$(MKDIR_P) '$(DESTDIR)$(docdir)'
	$(INSTALL_DATA) $(MANUAL) '$(DESTDIR)$(docdir)'

uninstall-local: uninstall-manual
uninstall-manual:
	rm -f $(foreach page,$(notdir $(MANUAL)),'$(DESTDIR)$(docdir)/$(page)')
