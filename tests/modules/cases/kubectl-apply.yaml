base:
  project_id: my-project
  cluster_id: projects/my-project/locations/us-central1/clusters/main

accepted:
- name: nothing is installed unasked
  outputs: {k8s_prerequisites_ready: true}
  resources:
    helm_release.kueue[0]: null
    module.kueue_config[0].helm_release.this: null
    module.slice_controller[0].helm_release.this: null
- name: every controller
  settings:
    access_token: token
    cert_manager: {install: true}
    cluster_ca_certificate: Y2VydA==
    cluster_endpoint: 203.0.113.9
    enable_pathways_for_tpus: true
    gke_cluster_exists: true
    gpu_operator: {install: true}
    jobset: {install: true}
    kueue: {install: true, version: v0.19.3, enable_dynamic_slicing_for_tpus: true}
    nvidia_dra_driver: {install: true}
    system_node_pool_id: system
  resources:
    helm_release.cert_manager[0]: {repository: "https://charts.jetstack.io", chart: cert-manager, version: v1.17.2}
    helm_release.jobset[0]: {chart: "oci://registry.k8s.io/jobset/charts/jobset", version: 0.12.0, wait: true}
    helm_release.kueue[0]: {chart: "oci://registry.k8s.io/kueue/charts/kueue", version: 0.19.3, wait: true}
    module.slice_controller[0].helm_release.this: {namespace: slice-controller-system, wait: true}
- name: mirrors
  settings:
    cert_manager: {install: true}
    jobset: {install: true}
    kueue: {install: true}
    chart_sources: {kueue: "https://charts.example.com", jobset: charts/jobset, cert-manager: "oci://example.com/certs"}
    chart_values: {kueue: {enablePrometheus: true}, jobset: {controller: {replicas: 2}}}
    controller_images: {kueue: "example.com:5000/kueue:1"}
  resources:
    helm_release.cert_manager[0]: {repository: null, chart: "oci://example.com/certs", version: v1.17.2}
    helm_release.jobset[0]: {repository: null, chart: charts/jobset, version: null}
    helm_release.kueue[0]: {repository: "https://charts.example.com", chart: kueue, version: 0.18.2}
- name: a rendered configuration wins, and needs no install
  settings:
    kueue: {config_path: files/missing.yaml}
    rendered_kueue_config: files/queue.yaml.tftpl
  resources:
    helm_release.kueue[0]: null
    module.kueue_config[0].helm_release.this: {name: kueue-config}
- name: a configuration that Terraform renders
  settings:
    kueue: {config_path: files/queue.yaml.tftpl, config_template_vars: {queue: mine}}
    kueue_template_defaults: {namespace: default}
- name: every kind of manifest
  settings:
    module_id: extras
    apply_manifests:
    - {name: My Settings, source: files/manifests/settings.yaml, namespace: tools, wait_for_rollout: false}
    - {source: files/manifests/, template_vars: {text: hello}}
    - {source: "https://example.com/v1.2.0/operator-v1.2.0.yaml?raw=1"}
    - {content: "kind: ConfigMap"}
    - {name: later, enable: false}
    service_account_annotations:
      trainer: {namespace: default, gcp_service_account_email: trainer@my-project.iam.gserviceaccount.com}
  resources:
    module.manifest["my-settings"].helm_release.this: {name: manifest-my-settings, namespace: tools, wait: false}
    module.manifest["manifests-fd372b3"].helm_release.this: {atomic: true, wait: true}
    module.manifest["operator-fd372b3"].helm_release.this: {namespace: default}
    module.manifest["inline-fd372b3"].helm_release.this: {namespace: default}
    module.manifest["later"].helm_release.this: null
    kubernetes_annotations.service_account["trainer"]:
      annotations: {iam.gke.io/gcp-service-account: trainer@my-project.iam.gserviceaccount.com}
- name: GPU networking
  settings:
    asapd_lite: {install: true, config_path: files/manifests/settings.yaml}
    gib: {install: true, path: files/gib.yaml.tftpl, template_vars: {version: v1.2.0, accelerator_count: 4}}
    target_architecture: arm64
  resources:
    module.asapd_lite[0].helm_release.this: {namespace: kube-system}
    module.gib[0].helm_release.this: {namespace: kube-system}

rejected:
- settings: {apply_manifests: [{name: empty}]}
  message: has nothing to install
- settings: {apply_manifests: [{name: a-name-that-is-one-character-longer-than-fits, content: x}]}
  message: Shorten it to 44 characters
- settings: {apply_manifests: [{name: twin, content: x}, {name: twin, content: z}]}
  message: have the same name
- settings: {apply_manifests: [{source: "https://example.com/gone.yaml"}]}
  data: {http.manifest: {status_code: 404, response_body: Not Found}}
  message: answered with status 404
- settings: {asapd_lite: {install: true}}
  message: Set asapd_lite.config_path
- settings: {chart_sources: {queue: charts/kueue}}
  message: chart_sources names an unknown release
- settings: {chart_values: {kueue: text}}
  message: chart_values must map a release
- settings: {controller_images: {queue: "kueue:1"}}
  message: names an unknown controller
- settings: {controller_images: {kueue: "example.com:5000/kueue"}}
  message: is not pinned
- settings: {gib: {install: true, path: "", template_vars: {version: v1.1.0, accelerator_count: 8}}}
  message: Set gib.path
- settings: {gib: {install: true, path: files/gib.yaml.tftpl, template_vars: {version: "", accelerator_count: 8}}}
  message: is not a tag of the gIB image
- settings: {jobset: {install: true, version: "0.12"}}
  message: jobset.version is not a release
- settings: {jobset: {controller_memory: 4GB}}
  message: A size in jobset
- settings: {kueue: {install: true, version: latest}}
  message: kueue.version is not a release
- settings: {kueue: {controller_cpu: two}}
  message: A size in kueue
- settings: {kueue: {controller_replicas: 0}}
  message: Set kueue.controller_replicas
- settings: {kueue: {enable_dynamic_slicing_for_tpus: true, accelerator_topology_mode: AUTO_CONNECT}}
  message: Set accelerator_topology_mode to PROVISION_ONLY
- settings: {kueue: {enable_dynamic_slicing_for_tpus: true, machine_type: a4-highgpu-8g}}
  message: Dynamic slicing needs TPUs
- settings: {kueue: {enable_dynamic_slicing_for_tpus: true, slice_controller_cpu_request: "12.5"}}
  message: requests more than its limit
- settings: {target_architecture: amd64}
  message: must be x86_64 or arm64
