{{- /* This release's ticket exists already, so all releases agree on which ticket is the oldest. */ -}}
{{- $oldest := dict }}
{{- range (lookup "v1" "ConfigMap" .Release.Namespace "").items }}
{{- if eq (get (.metadata.labels | default dict) $.Values.label) $.Values.digest }}
{{- if or (not $oldest) (lt (int64 .metadata.resourceVersion) (int64 $oldest.resourceVersion)) }}
{{- $oldest = .metadata }}
{{- end }}
{{- end }}
{{- end }}
{{- if eq (get $oldest "name") .Values.ticket }}
{{- range .Values.manifests }}
---
{{ . }}
{{- end }}
{{- end }}
