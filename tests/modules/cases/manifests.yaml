base:
  name: objects
  manifests: ["kind: ConfigMap"]

accepted:
- name: defaults
  outputs: {name: objects}
  resources:
    helm_release.this: {namespace: default, create_namespace: true, take_ownership: false, timeout: 300, wait: false}
- name: every setting
  settings:
    atomic: true
    create_namespace: false
    ensure_namespaces: {team: {}}
    namespace: tools
    take_ownership: true
    timeout: 60
    wait: true
  resources:
    helm_release.this: {atomic: true, namespace: tools, create_namespace: false, take_ownership: true, timeout: 60}

rejected:
- settings: {name: Objects}
  message: Helm refuses this release name
