# The tests that scripts/test runs outside make, and the settings of the test and lint tools.
EXTRA_DIST += tests/README.md tests/browser tests/system tests/release .ci \
	.flake8 eslint.config.js mypy.ini package-lock.json package.json pytest.ini tsconfig.json

dist-hook: drop-python-caches
.PHONY: drop-python-caches
drop-python-caches:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +
