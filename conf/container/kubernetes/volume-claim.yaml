apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: usagelog
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 11Gi # enough for the ledger and a full quota of full logs, at the default limits
