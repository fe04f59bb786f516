apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: usagelog
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 11Gi # every log full, at the default limits, and the ledger
