# What the report and the visitor's page share, so that they look alike.
EMBEDDED += src/style/logo.svg.inc
EXTRA_DIST += src/style/base.css
