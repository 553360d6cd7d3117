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
    module.checkpoint_configuration[0].helm_release.this: null
    module.critical_pods_quota["gpu-operator"].helm_release.this: null
    helm_release.k8s_aibom[0]: null
    helm_release.lws[0]: null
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
    k8s_aibom: {install: true}
    kueue: {install: true, version: v0.19.3, enable_dynamic_slicing_for_tpus: true}
    leaderworkerset: {install: true}
    nvidia_dra_driver: {install: true}
    system_node_pool_id: system
  resources:
    helm_release.cert_manager[0]: {repository: "https://charts.jetstack.io", chart: cert-manager, version: v1.17.2}
    helm_release.jobset[0]: {chart: "oci://registry.k8s.io/jobset/charts/jobset", version: 0.12.0, wait: true}
    helm_release.kueue[0]: {chart: "oci://registry.k8s.io/kueue/charts/kueue", version: 0.19.3, wait: true}
    module.slice_controller[0].helm_release.this: {namespace: slice-controller-system, wait: true}
    helm_release.lws[0]: {chart: "oci://registry.k8s.io/lws/charts/lws", version: 0.8.0, namespace: lws-system}
    helm_release.k8s_aibom_crds[0]: {chart: "oci://ghcr.io/googlecloudplatform/charts/k8s-aibom-crds", version: 1.6.2}
    helm_release.k8s_aibom[0]: {chart: "oci://ghcr.io/googlecloudplatform/charts/k8s-aibom", namespace: k8s-aibom-system}
    helm_release.nvidia_dra_driver[0]: {version: v25.3.0}
    module.critical_pods_quota["gpu-operator"].helm_release.this: {namespace: gpu-operator}
    module.critical_pods_quota["nvidia-dra-driver-gpu"].helm_release.this: {namespace: nvidia-dra-driver-gpu}
- name: Kueue's own values
  settings:
    kueue:
      install: true
      helm_values_path: files/kueue-values/tuned.yaml.tftpl
      helm_values_template_vars: {replicas: 2}
      wait_for_pods_ready: {timeout: 1h30m, recovery_timeout: 0s, block_admission: true}
- name: a file of values that has only comments
  settings:
    kueue: {install: true, helm_values_path: files/kueue-values/comments.yaml}
- name: multi-tier checkpointing
  settings:
    checkpoint_configuration: {cloud_storage_bucket_name: checkpoints}
  resources:
    module.checkpoint_configuration[0].helm_release.this: {wait: true}
- name: no checkpoint configuration on a cluster without the add-on
  settings:
    checkpoint_configuration: {cloud_storage_bucket_name: checkpoints}
    enable_multi_tier_checkpointing: false
  resources:
    module.checkpoint_configuration[0].helm_release.this: null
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
    gib: {install: true, path: files/gib.yaml.tftpl, template_vars: {version: v1.1.2, accelerator_count: 4}}
    target_architecture: arm64
  resources:
    module.asapd_lite[0].helm_release.this: {namespace: kube-system}
    module.gib[0].helm_release.this: {namespace: kube-system}
- name: adopted
  settings:
    module_id: queue
    kueue: {install: true, enable_dynamic_slicing_for_tpus: true, config_path: files/queue.yaml.tftpl, config_template_vars: {queue: mine}}
    kueue_config_namespace: kueue-system
    slice_controller_release_namespace: default
    apply_manifests: [{content: "a: 1"}]
    manifest_releases: {inline-27ccad0: raw-1f1fd58}
  resources:
    module.kueue_config[0].helm_release.this: {namespace: kueue-system}
    module.slice_controller[0].helm_release.this: {namespace: default}
    module.manifest["raw-1f1fd58"].helm_release.this: {name: manifest-raw-1f1fd58}

rejected:
- message: "kueue_config_namespace must be the name of a namespace"
  settings: {kueue_config_namespace: Kueue_System}
- message: "slice_controller_release_namespace must be the name of a namespace"
  settings: {slice_controller_release_namespace: Slices_}
- message: "Each value of manifest_releases must have"
  settings: {manifest_releases: {a: B_}}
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
- settings: {checkpoint_configuration: {cloud_storage_bucket_name: "gs://checkpoints"}}
  message: Leave out gs://
- settings: {checkpoint_configuration: {cloud_storage_bucket_name: checkpoints, name: My_Config}}
  message: is not a Kubernetes name
- settings: {checkpoint_configuration: {cloud_storage_bucket_name: checkpoints, in_memory_volume_size: 50GB}}
  message: Write it like 50Gi
- settings: {checkpoint_configuration: {cloud_storage_bucket_name: checkpoints, tolerations: [{effect: NO_SCHEDULE}]}}
  message: is not in Kubernetes' spelling
- settings: {k8s_aibom: {install: true, version: latest}}
  message: k8s_aibom.version is not a release
- settings: {k8s_aibom: {controller_memory: 1GB}}
  message: A size in k8s_aibom
- settings: {leaderworkerset: {install: true, version: "0.8"}}
  message: leaderworkerset.version is not a release
- settings: {leaderworkerset: {controller_cpu: one}}
  message: A size in leaderworkerset
- settings: {kueue: {helm_values_template_vars: {replicas: 2}}}
  message: has no template to fill
- settings: {kueue: {wait_for_pods_ready: {}}}
  message: kueue.wait_for_pods_ready is empty
- settings: {kueue: {wait_for_pods_ready: {recovery_timeout: 1d}}}
  message: is not a duration
- settings: {kueue: {wait_for_pods_ready: {timeout: 0m0s}}}
  message: cannot be zero
- settings: {kueue: {version: 0.16.4, wait_for_pods_ready: {timeout: 1h}}}
  message: needs Kueue 0.17.0 or later
- settings: {kueue: {install: true, version: 0.16.0, fair_sharing: true}}
  message: kueue.teams and kueue.fair_sharing need Kueue
- settings: {kueue: {install: true, helm_values_path: files/kueue-values/manifest.yaml}}
  message: is not one YAML map of Helm values
- settings: {kueue: {install: true, helm_values_path: files/kueue-values/renamed.yaml}}
  message: Remove nameOverride and fullnameOverride
- settings: {kueue: {install: true, helm_values_path: files/kueue-values/gates-as-map.yaml}}
  message: must list each gate once
- settings: {kueue: {install: true, helm_values_path: files/kueue-values/manager-as-map.yaml}}
  message: Write it as a | block
- settings: {kueue: {install: true, helm_values_path: files/kueue-values/gates-inside.yaml}}
  message: gates in two places
- settings: {kueue: {install: true, version: 0.16.4, helm_values_path: files/kueue-values/devices.yaml}}
  message: can be merged only from Kueue 0.17.0
