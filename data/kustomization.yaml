# For conf/container/kustomization.yaml, since kustomize reads no file outside its own directory.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

configMapGenerator:
  - name: usagelog-schema
    files: [events.json]
    options: {disableNameSuffixHash: true}
