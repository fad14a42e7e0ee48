# HAProxy finds the hosts by this name, and asks each whether it is ready.
apiVersion: v1
kind: Service
metadata:
  name: hosts
spec:
  clusterIP: None
  # A host that is stopping must still be reached for its runs.
  publishNotReadyAddresses: true
  selector: {app: host}
  ports: [{port: 7443}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: host
spec:
  serviceName: hosts
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: host}
  template:
    metadata:
      labels: {app: host}
    spec:
      # Kubernetes allows an unmasked /proc only in a user namespace of the pod's own.
      hostUsers: false
      automountServiceAccountToken: false
      enableServiceLinks: false
      # A host gives its runs a minute to finish.
      terminationGracePeriodSeconds: 70
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: host}
      containers:
        - name: guestroom
          image: guestroom
          env:
            # The volume's own top belongs to root.
            - {name: GUESTROOM_HOME, value: /var/lib/guestroom/state}
            - {name: GUESTROOM_DATABASE, value: "postgres://guestroom@database/guestroom"}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: guestroom, key: DATABASE_PASSWORD}
            - name: GUESTROOM_SECRET
              valueFrom:
                secretKeyRef: {name: guestroom, key: GUESTROOM_SECRET}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            # What the jail needs: new namespaces, mounts, and a /proc of its own.
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
            procMount: Unmasked
          resources:
            requests: {cpu: "2", memory: 4Gi}
          # Not /readyz: a full host would hold up a rollout.
          readinessProbe:
            httpGet: {scheme: HTTPS, port: 7443, path: /healthz}
          volumeMounts:
            - {name: state, mountPath: /var/lib/guestroom}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
