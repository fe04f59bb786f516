# Every page is installed, so a new one needs no line here. The README is their index.
MANUAL = $(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.png)

.PHONY: install-manual uninstall-manual
install-data-local: install-manual
install-manual:
	$(MKDIR_P) '$(DESTDIR)$(docdir)'
	$(INSTALL_DATA) $(MANUAL) '$(DESTDIR)$(docdir)'
	sed 's|](docs/|](|g' $(srcdir)/README.md >'$(DESTDIR)$(docdir)/README.md'
	chmod 644 '$(DESTDIR)$(docdir)/README.md'

uninstall-local: uninstall-manual
uninstall-manual:
	rm -f $(foreach page,README.md $(notdir $(MANUAL)),'$(DESTDIR)$(docdir)/$(page)')
