dist_pkgdata_DATA += src/browser/usagelog-client.js
EXTRA_DIST += src/browser/demo src/browser/own-app
