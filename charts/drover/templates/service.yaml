apiVersion: v1
kind: Service
metadata:
  name: drover
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "drover.labels" . | nindent 4 }}
spec:
  # Headless: each Pod is scraped by itself.
  clusterIP: None
  selector: {{- include "drover.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: 8080
      targetPort: http
