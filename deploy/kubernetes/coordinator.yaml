# A leader and a standby. Both need the secret `opposition`; docs/fleet.md shows how to make it.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: opposition-coordinator
spec:
  replicas: 2
  serviceName: opposition
  # The standby is never ready, so nothing may wait for it. To upgrade, delete the pods.
  podManagementPolicy: Parallel
  updateStrategy: { type: OnDelete }
  selector:
    matchLabels: { app: opposition-coordinator }
  template:
    metadata:
      labels: { app: opposition-coordinator }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "7172" }
    spec:
      automountServiceAccountToken: false
      # The service would otherwise set variables that begin with OPPOSITION_.
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, runAsUser: 10001, seccompProfile: { type: RuntimeDefault } }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: opposition-coordinator }
      containers:
        - name: coordinator
          image: opposition
          args: [coordinator, --listen=0.0.0.0:7171, --http=0.0.0.0:7172, --log-json]
          env:
            - name: OPPOSITION_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: opposition, key: database-url }
          ports:
            - { name: grpc, containerPort: 7171 }
            - { name: http, containerPort: 7172 }
          # The probes and the metrics are answered without TLS too.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 1
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 2Gi }
          volumeMounts:
            # Git works here when a branch is tested from the pages.
            - { name: tmp, mountPath: /tmp }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: opposition
spec:
  selector: { app: opposition-coordinator }
  ports:
    # Workers check the coordinator's own certificate, so whatever stands in front must pass TLS through.
    - { name: grpc, port: 7171, appProtocol: tls }
    - { name: http, port: 7172, appProtocol: https }
