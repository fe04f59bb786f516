# No mount has a subPath: the kubelet would not update it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: usagelog
spec:
  replicas: 1 # more need a shared volume and a shared Redis
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: usagelog}
  template:
    metadata:
      labels: {app.kubernetes.io/name: usagelog}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Without this, Kubernetes would give the group access to every log at each start.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}

      containers:
        - name: nginx
          image: usagelog
          imagePullPolicy: IfNotPresent
          command: [usagelog-site, nginx]
          env:
            # Your Ingress should send only /api/event-log/ and /api/usage here. To send it all,
            # name the visualizer in full: visualizer.default.svc.cluster.local:8000.
            - {name: VISUALIZER, value: ""}
            # The range of the Ingress controller's pods.
            - {name: TRUSTED_PROXIES, value: ""}
          ports:
            - {name: http, containerPort: 8080}
            - {name: probes, containerPort: 9478}
          livenessProbe:
            tcpSocket: {port: 8080}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: run, mountPath: /run/usagelog, readOnly: true}
            - {name: figures, mountPath: /var/lib/usagelog, readOnly: true}
            - {name: nginx-tmp, mountPath: /tmp}

        - name: pool
          image: usagelog
          imagePullPolicy: IfNotPresent
          command: [sh, -c, usagelog-site prepare && exec usagelogd --watch]
          env: &pool-env
            - {name: USAGE_SCHEMA, value: /schema/events.json}
            - {name: USAGE_WORKERS, value: "2"}
          readinessProbe:
            httpGet: {path: /api/event-log/readyz, port: 9478} # a BASE_PATH goes in front
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /api/event-log/healthz, port: 9478}
            timeoutSeconds: 5
            failureThreshold: 6 # longer than nginx takes to be replaced
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext: *confined
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: key, mountPath: /key, readOnly: true}
            - {name: run, mountPath: /run/usagelog}
            - {name: schema, mountPath: /schema, readOnly: true}
            - {name: settings, mountPath: /etc/usagelog, readOnly: true}

        - name: maintain
          image: usagelog
          imagePullPolicy: IfNotPresent
          command: [usagelog, maintain, --metrics, /var/lib/usagelog/usagelog.prom,
                    --report, /var/lib/usagelog/usage.html]
          env: *pool-env
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          securityContext: *confined
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: figures, mountPath: /var/lib/usagelog}
            - {name: schema, mountPath: /schema, readOnly: true}
            - {name: settings, mountPath: /etc/usagelog, readOnly: true}

        - name: redis
          image: usagelog
          imagePullPolicy: IfNotPresent
          command: [usagelog-site, redis]
          livenessProbe:
            exec: {command: [redis-cli, -s, /run/usagelog/redis.sock, ping]}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext: *confined
          volumeMounts:
            - {name: run, mountPath: /run/usagelog}

      volumes:
        - {name: data, persistentVolumeClaim: {claimName: usagelog}}
        - {name: key, secret: {secretName: usagelog-key, optional: false}}
        - {name: schema, configMap: {name: usagelog-schema}}
        - {name: settings, configMap: {name: usagelog-settings}}
        - {name: figures, emptyDir: {}}
        - {name: nginx-tmp, emptyDir: {medium: Memory}}
        - {name: run, emptyDir: {medium: Memory}}
