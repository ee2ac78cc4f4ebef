# The inbox: two replicas on PostgreSQL. It needs no access to the Kubernetes API. After applying this,
# give it its secret:
#
#   kubectl -n failform-inbox create secret generic failform-inbox \
#     --from-literal=database=postgres://USER:PASSWORD@HOST/DATABASE \
#     --from-literal=send-token="$(openssl rand -hex 24)" \
#     --from-literal=read-token="$(openssl rand -hex 24)"
#
# Apps then report to http://failform-inbox.failform-inbox.svc/v1/reports
apiVersion: v1
kind: Namespace
metadata:
  # Not the node daemon's, which admits privileged pods.
  name: failform-inbox
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: failform-inbox
  namespace: failform-inbox
  labels: &labels
    app.kubernetes.io/name: failform-inbox
spec:
  replicas: 2
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise name variables FAILFORM_INBOX_* after the Service.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: inbox
          image: failform:0.1.0
          command: [failform, inbox]
          args: [--host, 0.0.0.0, --port, "7400", --retention, 30d]
          env:
            - name: FAILFORM_DATABASE
              valueFrom:
                secretKeyRef: { name: failform-inbox, key: database }
            - name: FAILFORM_INBOX_SEND_TOKEN
              valueFrom:
                secretKeyRef: { name: failform-inbox, key: send-token }
            - name: FAILFORM_INBOX_READ_TOKEN
              valueFrom:
                secretKeyRef: { name: failform-inbox, key: read-token }
            - name: FAILFORM_INBOX_WEBHOOK
              valueFrom:
                secretKeyRef: { name: failform-inbox, key: webhook, optional: true }
            # Where people reach the page. Without it, the links in calls name a pod.
            - name: FAILFORM_INBOX_PUBLIC_URL
              valueFrom:
                secretKeyRef: { name: failform-inbox, key: public-url, optional: true }
            # If the inbox cannot start, `failform kube why` finds the envelope here.
            - name: FAILFORM_ERROR_FILE
              value: /dev/termination-log
          ports:
            - name: http
              containerPort: 7400
          # No probe uses /healthz, which fails on a full disk. A restart would not mend that, and taking
          # the pods out of the Service would hide the page. Alert on failform_inbox_writable instead.
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          startupProbe:
            tcpSocket: { port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            tcpSocket: { port: http }
          resources:
            requests: { cpu: 100m, memory: 192Mi }
            limits: { memory: 768Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: v1
kind: Service
metadata:
  name: failform-inbox
  namespace: failform-inbox
spec:
  selector:
    app.kubernetes.io/name: failform-inbox
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: failform-inbox
  namespace: failform-inbox
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: failform-inbox
