# A whole site: `kubectl apply -k conf/container`, once the Secret usagelog-key exists.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - kubernetes/deployment.yaml
  - kubernetes/service.yaml
  - kubernetes/volume-claim.yaml
  - ../../data # the schema, as the ConfigMap usagelog-schema

# Where you pushed the image. A node keeps the image that it has, so give each build its own tag.
images:
  - name: usagelog
    newName: usagelog
    newTag: 0.3.0

# The ConfigMap's name has no hash, so an edit reloads the pool and does not replace the pod. If the
# env file is to hold an earlier key or Redis's password, first change this to a secretGenerator,
# and its volume to a secret.
configMapGenerator:
  - name: usagelog-settings
    files: [config/usagelog.env]
    options: {disableNameSuffixHash: true}
