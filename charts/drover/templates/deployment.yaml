{{- range $shard := prepend (.Values.shards | default list) "" }}
{{- with $ }}
{{- $selector := include "drover.shardSelector" $shard }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "drover.shardName" $shard }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "drover.labels" . | nindent 4 }}
spec:
  replicas: {{ int .Values.replicas }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (fromYaml $selector) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: drover
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: drover
          image: {{ include "drover.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --listen=:8080
            # Even one replica has a second beside it during a rollout.
            - --leader-elect
            - --lease-seconds={{ int .Values.leaseSeconds }}
            - --log-level={{ .Values.logLevel }}
            {{- with .Values.clusterId }}
            - --cluster-id={{ . }}
            {{- end }}
            {{- with .Values.watchNamespace }}
            - --namespace={{ . }}
            {{- end }}
            {{- if .Values.publishEndpoints }}
            - --publish-endpoints
            {{- end }}
            {{- with $shard }}
            - --shard={{ . }}
            {{- end }}
            {{- with .Values.allowedEndpoints }}
            - {{ print "--allowed-endpoints=" (join "," .) | quote }}
            {{- end }}
            {{- with .Values.workloadIdentity.namespaces }}
            - --workload-identity-namespaces={{ join "," . }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with include "drover.env" . | fromYamlArray }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          {{- with .Values.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
      {{- if or .Values.extraCA.configMap .Values.workloadIdentity.audience }}
          volumeMounts:
            {{- if .Values.extraCA.configMap }}
            - name: extra-ca
              mountPath: /etc/drover/extra-ca
              readOnly: true
            {{- end }}
            {{- if .Values.workloadIdentity.audience }}
            - name: workload-identity
              mountPath: /var/run/secrets/drover
              readOnly: true
            {{- end }}
      volumes:
        {{- if .Values.extraCA.configMap }}
        - name: extra-ca
          configMap:
            name: {{ quote .Values.extraCA.configMap }}
            items:
              - key: {{ quote .Values.extraCA.key }}
                path: ca.crt
        {{- end }}
        {{- with .Values.workloadIdentity.audience }}
        - name: workload-identity
          projected:
            sources:
              - serviceAccountToken: { path: token, audience: {{ quote . }} }
        {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "drover.shardName" $shard }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "drover.labels" . | nindent 4 }}
spec:
  # Unlike minAvailable, this lets a node with the only replica drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- end }}
{{- end }}
{{- end }}
