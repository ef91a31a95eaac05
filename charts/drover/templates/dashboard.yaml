{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: drover-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "drover.labelsWith" (list . .Values.dashboard.labels) | nindent 4 }}
data:
  drover.json: | {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
