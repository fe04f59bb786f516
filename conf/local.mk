# The files in conf/ have the paths of the Debian package. The copies that are installed get the
# paths of this build instead.
relocated/%: conf/% Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed \
		-e 's|/usr/bin/usagelog|$(bindir)/usagelog|' \
		-e 's|/etc/usagelog/|$(sysconfdir)/usagelog/|' \
		-e 's|^PATH=/usr/local/bin:|PATH=$(bindir):|' \
		-e 's|^SocketGroup=.*|SocketGroup=$(NGINX_GROUP)|' $< >$@

UNITS = \
	conf/systemd/usagelog-compact.service conf/systemd/usagelog-compact.timer \
	conf/systemd/usagelog-counts.service conf/systemd/usagelog-counts.timer \
	conf/systemd/usagelog-devices.service conf/systemd/usagelog-devices.timer \
	conf/systemd/usagelog-maintain.service \
	conf/systemd/usagelog-reclaim.service conf/systemd/usagelog-reclaim.timer \
	conf/systemd/usagelogd.service conf/systemd/usagelogd.socket
systemdsystemunit_DATA = $(UNITS:conf/%=relocated/%)

# Examples, to copy from. Nothing goes into sysconfdir: an env file there would put every user of
# this machine in hosted mode.
dist_pkgdata_DATA += conf/alerts.yml conf/blackbox.yml conf/grafana-dashboard.json \
	conf/local-nginx.conf conf/prometheus.yml conf/redis.conf conf/rules.yml conf/usagelog.env
pkgdata_DATA = relocated/usagelog.cron
dist_pkgdata_SCRIPTS = scripts/example-retention

EXTRA_DIST += $(UNITS) conf/usagelog.cron
CLEANFILES += $(systemdsystemunit_DATA) $(pkgdata_DATA)
