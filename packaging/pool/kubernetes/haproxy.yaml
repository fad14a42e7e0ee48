# Where peers connect.
apiVersion: v1
kind: Service
metadata:
  name: pool
spec:
  type: LoadBalancer
  selector: {app: haproxy}
  ports: [{port: 7443}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: haproxy
spec:
  replicas: 2
  selector:
    matchLabels: {app: haproxy}
  template:
    metadata:
      labels: {app: haproxy}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: key
          image: guestroom
          args: [pool, key, /key/guestroom.pem, --home, /key/state]
          env:
            - {name: GUESTROOM_DATABASE, value: "postgres://guestroom@database/guestroom"}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: guestroom, key: DATABASE_PASSWORD}
            - name: GUESTROOM_SECRET
              valueFrom:
                secretKeyRef: {name: guestroom, key: GUESTROOM_SECRET}
          securityContext: &no-rights
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: key, mountPath: /key}
      containers:
        - name: haproxy
          image: haproxy:lts
          args: [haproxy, -f, /config/haproxy.cfg, -f, /config/hosts-by-name.cfg]
          env:
            - {name: POOL_HOSTS, value: hosts.guestroom.svc.cluster.local}
            - {name: POOL_KEY, value: /key/guestroom.pem}
          securityContext: *no-rights
          readinessProbe:
            httpGet: {scheme: HTTPS, port: 7443, path: /healthz}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: key, mountPath: /key, readOnly: true}
      volumes:
        - name: config
          configMap: {name: haproxy}
        - name: key
          emptyDir: {medium: Memory}
