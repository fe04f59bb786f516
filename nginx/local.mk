nginxdir = $(pkgdatadir)/nginx
dist_nginx_DATA = \
	nginx/example-site.conf \
	nginx/fastcgi.conf \
	nginx/http.conf \
	nginx/ingest.conf \
	nginx/me-failure.conf \
	nginx/me.conf \
	nginx/probes.conf \
	nginx/refusal.conf \
	nginx/report.conf \
	nginx/routes.conf \
	nginx/unlogged.conf
