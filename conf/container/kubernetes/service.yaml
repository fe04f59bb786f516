apiVersion: v1
kind: Service
metadata:
  name: usagelog
spec:
  selector: {app.kubernetes.io/name: usagelog}
  ports:
    - {name: http, port: 80, targetPort: http}
---
# The probes and the metrics have no authentication, so give this one no Ingress.
apiVersion: v1
kind: Service
metadata:
  name: usagelog-probes
spec:
  selector: {app.kubernetes.io/name: usagelog}
  publishNotReadyAddresses: true # the metrics say why it is not ready
  ports:
    - {name: probes, port: 9478, targetPort: probes}
