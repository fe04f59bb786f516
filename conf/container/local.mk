# These build from the source tree, so they are in the tarball and are not installed.
EXTRA_DIST += .dockerignore data/kustomization.yaml \
	conf/container/Containerfile conf/container/compose.yaml conf/container/config \
	conf/container/kubernetes conf/container/kustomization.yaml conf/container/nginx.conf \
	conf/container/usagelog-site
