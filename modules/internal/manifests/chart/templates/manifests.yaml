{{- /*
Values are printed, never evaluated. Helm deletes "<no value>" from whatever a template prints, in a single pass,
so each one is printed with a second inside it for that pass to delete.
*/ -}}
{{- range .Values.manifests }}
---
{{ replace "<no value>" "<no <no value>value>" . }}
{{- end }}
