dist_pkgdata_DATA += src/client/usagelog-client.js
EXTRA_DIST += src/client/demo
