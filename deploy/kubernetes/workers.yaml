apiVersion: apps/v1
kind: Deployment
metadata:
  name: opposition-worker
spec:
  selector:
    matchLabels: { app: opposition-worker }
  template:
    metadata:
      labels: { app: opposition-worker }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # On SIGTERM a worker finishes the pairs that it is playing and hands back the rest.
      terminationGracePeriodSeconds: 120
      securityContext:
        { runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: worker
          image: opposition
          args: [worker, --coordinator=opposition:7171, --threads=4, --log-json]
          env:
            - name: OPPOSITION_TOKEN
              valueFrom:
                secretKeyRef: { name: opposition, key: worker-token }
          resources:
            requests: { cpu: "4", memory: 256Mi }
            limits: { memory: 2Gi }
          volumeMounts:
            - { name: cache, mountPath: /var/lib/opposition }
            - { name: tmp, mountPath: /tmp }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - { name: cache, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
# Needs an adapter that offers the coordinator's metric as an external one.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: opposition-worker
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: opposition-worker }
  minReplicas: 1
  maxReplicas: 50
  metrics:
    - type: External
      external:
        metric: { name: opposition_open_pairs }
        # Two pairs for each thread.
        target: { type: AverageValue, averageValue: "8" }
