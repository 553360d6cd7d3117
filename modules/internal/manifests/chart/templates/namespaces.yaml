{{- /*
A hook is created first and is no part of the release, so nothing ever deletes these. The delete policy replaces
Helm's default, which deletes an object of the same name beforehand.
*/ -}}
{{- range $name, $heir := .Values.ensureNamespaces }}
{{- if not (lookup "v1" "Namespace" "" $name) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $name }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: hook-failed
{{- if $heir.release }}
    meta.helm.sh/release-name: {{ quote $heir.release }}
    meta.helm.sh/release-namespace: {{ quote $heir.release_namespace }}
  labels:
    app.kubernetes.io/managed-by: Helm
{{- end }}
{{- end }}
{{- end }}
