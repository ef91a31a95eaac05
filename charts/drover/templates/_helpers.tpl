{{/*
Names do not follow the release's. The operator's Leases have fixed names, so two releases in one
namespace would keep each other from leading; with fixed names Helm refuses the second.
*/}}

{{/* For what lives outside the release's namespace, beside the objects of other releases. */}}
{{- define "drover.qualifiedName" -}}
drover:{{ .Release.Namespace }}
{{- end }}

{{/* Takes a shard, or "" for none. Gives the name of both its Deployment and its Lease. */}}
{{- define "drover.shardName" -}}
drover{{ with . }}-{{ . }}{{ end }}
{{- end }}

{{- define "drover.selector" -}}
app.kubernetes.io/name: drover
{{- end }}

{{/* Takes a shard. */}}
{{- define "drover.shardSelector" -}}
{{ include "drover.selector" . }}
app.kubernetes.io/component: {{ include "drover.shardName" . }}
{{- end }}

{{- define "drover.labels" -}}
{{ include "drover.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* Takes a list of the root and more labels. */}}
{{- define "drover.labelsWith" -}}
{{ merge (include "drover.labels" (first .) | fromYaml) (last . | default dict) | toYaml }}
{{- end }}

{{- define "drover.image" -}}
{{- $image := .Values.image -}}
{{- if $image.digest -}}
{{ $image.repository }}@{{ $image.digest }}
{{- else -}}
{{ $image.repository }}:{{ $image.tag | default .Chart.AppVersion }}
{{- end -}}
{{- end }}

{{- define "drover.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: drover
    namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{- define "drover.env" -}}
{{- $proxy := .Values.proxy }}
{{- range $name, $value := dict "HTTPS_PROXY" $proxy.https "HTTP_PROXY" $proxy.http "NO_PROXY" (join "," $proxy.noProxy) }}
{{- if $value }}
- name: {{ $name }}
  value: {{ quote $value }}
{{- end }}
{{- end }}
{{- if .Values.extraCA.configMap }}
- name: NODE_EXTRA_CA_CERTS
  value: /etc/drover/extra-ca/ca.crt
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}
