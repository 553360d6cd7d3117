base:
  project_id: test-project
  deployment_name: demo
  region: us-central1
  network_id: projects/test-project/global/networks/demo
  subnetwork_self_link: https://www.googleapis.com/compute/v1/projects/test-project/regions/us-central1/subnetworks/demo
  labels: {team: research}

accepted:
- name: defaults
  settings: {}
  outputs: {dataplane_v2_enabled: false, namespace: default, k8s_service_account_name: null, uses_dns_endpoint: false}
  resources:
    google_container_cluster.this:
      name: demo
      location: us-central1
      min_master_version: "1.36"
      cluster_autoscaling: [{enabled: false, autoscaling_profile: OPTIMIZE_UTILIZATION}]
      maintenance_policy: [{daily_maintenance_window: [{start_time: "09:00"}]}]
      monitoring_config:
      - enable_components: [SYSTEM_COMPONENTS, STORAGE, HPA, POD, DAEMONSET, DEPLOYMENT, STATEFULSET, CADVISOR, KUBELET, DCGM, JOBSET]
    google_container_node_pool.system[0]:
      name: system
      node_config: [{machine_type: e2-standard-4, taint: [{key: components.gke.io/gke-managed-components, value: "true", effect: NO_SCHEDULE}]}]
    google_container_node_pool.pathways[0]: null
    kubernetes_namespace_v1.workloads[0]: null
- name: the workload account in further namespaces
  settings:
    configure_workload_identity_sa: true
    service_account_email: gke-nodes@test-project.iam.gserviceaccount.com
    additional_namespaces: [default, research]
  resources:
    google_service_account_iam_member.other_namespace["default"]: null
    google_service_account_iam_member.other_namespace["research"]: {role: roles/iam.workloadIdentityUser}
- name: zonal cluster with every add-on
  settings:
    prefix_with_deployment_name: false
    name_suffix: training
    cluster_availability_type: ZONAL
    cluster_reference_type: NAME
    zone: us-central1-c
    system_node_pool_zones: [us-central1-b, us-central1-c]
    release_channel: RAPID
    version_prefix: "1.35."
    enable_slice_controller: true
    enable_pathways_for_tpus: true
    pathways_node_pool_machine_type: n2-standard-32
    pathways_node_pool_node_count: {total_max_nodes: 4}
    enable_filestore_csi: true
    enable_gcfs: true
    enable_gcsfuse_csi: true
    enable_persistent_disk_csi: false
    enable_parallelstore_csi: true
    enable_managed_lustre_csi: true
    enable_ray_operator: true
    enable_dcgm_monitoring: false
    monitoring_components: [SYSTEM_COMPONENTS]
    auto_monitoring_scope: ALL
    enable_node_local_dns_cache: true
    enable_vertical_pod_autoscaling: true
    enable_inference_gateway: true
    inference_gateway_manifest_url: http://127.0.0.1:9/manifests.yaml
    enable_k8s_beta_apis: [resource.k8s.io/v1beta1/deviceclasses]
    authenticator_security_group: gke-security-groups@example.com
    deletion_protection: true
    timeout_create: 60m
    timeout_update: 90m
    maintenance_start_time: "03:00"
    maintenance_exclusions:
    - {name: launch, start_time: "2026-01-01T00:00:00Z", end_time: "2026-01-09T00:00:00Z", exclusion_scope: NO_UPGRADES}
    - name: hold
      start_time: "2026-01-01T00:00:00Z"
      exclusion_scope: NO_MINOR_UPGRADES
      exclusion_end_time_behavior: UNTIL_END_OF_SUPPORT
    - {name: from-now, exclusion_scope: NO_MINOR_OR_NODE_UPGRADES, exclusion_end_time_behavior: UNTIL_END_OF_SUPPORT}
  resources:
    google_container_cluster.this:
      maintenance_policy:
      - maintenance_exclusion:
        - {exclusion_name: from-now, start_time: "2025-12-01T00:00:00Z"}
        - {exclusion_name: hold, start_time: "2026-01-01T00:00:00Z"}
        - {exclusion_name: launch, end_time: "2026-01-09T00:00:00Z"}
      name: training
      location: us-central1-c
      node_locations: [us-central1-b]
      addons_config: [{slice_controller_config: [{enabled: true}]}]
    google_container_node_pool.pathways[0]:
      name: cpu-np
      autoscaling: [{total_min_node_count: 0, total_max_node_count: 4}]
      node_config: [{machine_type: n2-standard-32}]
- name: several networks
  settings:
    additional_networks:
    - {network: data, subnetwork: data-sub, subnetwork_project: test-project, network_ip: null, nic_type: GVNIC, stack_type: null,
       queue_count: null, access_config: [], ipv6_access_config: [], alias_ip_range: []}
    - {network: fabric, subnetwork: fabric-sub, subnetwork_project: test-project, network_ip: null, nic_type: MRDMA, stack_type: null,
       queue_count: null, access_config: [], ipv6_access_config: [], alias_ip_range: []}
    k8s_network_names: {gvnic_prefix: vpc, rdma_prefix: rdma-}
    enable_multi_networking: true
    enable_dataplane_v2: true
    enable_fqdn_network_policy: true
    pods_ip_range_name: pod-range
    services_ip_range_name: service-range
    default_max_pods_per_node: 32
    enable_private_ipv6_google_access: false
    enable_private_endpoint: false
    master_ipv4_cidr_block: 172.16.1.0/28
    enable_master_global_access: true
    enable_external_dns_endpoint: true
    gcp_public_cidrs_access_enabled: true
    master_authorized_networks: [{cidr_block: 203.0.113.7/32, display_name: office}]
    cloud_dns_config: {cluster_dns: CLOUD_DNS, cluster_dns_scope: CLUSTER_SCOPE, additive_vpc_scope_dns_domain: demo.internal}
  outputs: {dataplane_v2_enabled: true, uses_dns_endpoint: false}
  resources:
    module.networks[0].module.objects.helm_release.this: {name: additional-networks}
- name: public routes-based cluster without a system pool
  settings:
    networking_mode: ROUTES
    enable_private_nodes: false
    enable_private_endpoint: false
    enable_shielded_nodes: false
    network_policy: {enabled: true, provider: CALICO}
    system_node_pool_enabled: false
    cloud_dns_config: null
    version_prefix: null
- name: confidential system pool
  settings:
    enable_confidential_nodes: true
    confidential_instance_type: SEV
    enable_confidential_storage: true
    boot_disk_kms_key: projects/test-project/locations/us-central1/keyRings/ring/cryptoKeys/key
    system_node_pool_name: platform
    system_node_pool_machine_type: n2d-standard-8
    system_node_pool_node_count: {total_min_nodes: 1, total_max_nodes: 3}
    system_node_pool_disk_size_gb: 200
    system_node_pool_disk_type: hyperdisk-balanced
    system_node_pool_taints: []
    system_node_pool_kubernetes_labels: {role: platform}
    system_node_pool_image_type: UBUNTU_CONTAINERD
    system_node_pool_enable_secure_boot: false
    service_account_scopes: ["https://www.googleapis.com/auth/logging.write"]
    upgrade_settings: {strategy: SURGE, max_surge: 1, max_unavailable: 0}
- name: workload identity in its own namespace
  settings:
    namespace: research
    configure_workload_identity_sa: true
    k8s_service_account_name: trainer
    workload_identity_service_account_email: trainer@other-project.iam.gserviceaccount.com
  outputs: {namespace: research, k8s_service_account_name: trainer}
  resources:
    kubernetes_namespace_v1.workloads[0]: {metadata: [{name: research}]}
    google_service_account_iam_member.workload_identity[0]:
      service_account_id: projects/other-project/serviceAccounts/trainer@other-project.iam.gserviceaccount.com
      member: serviceAccount:test-project.svc.id.goog[research/trainer]
- name: ML diagnostics in the default namespace
  settings:
    enable_ml_diagnostics: true
    min_master_version: 1.35.0-gke.3065000
    configure_workload_identity_sa: true
    service_account_email: gke-nodes@test-project.iam.gserviceaccount.com
  resources:
    kubernetes_labels.builtin_namespace[0]: {labels: {managed-mldiagnostics-gke: "true"}}
- name: auto-provisioning
  settings:
    autoscaling_profile: BALANCED
    machine_facts:
      g9-standard-8: {kind: gpu, accelerator: nvidia-next, count: 2}
    cluster_autoscaling:
      limits:
      - {autoprovisioning_resource_type: cpu, autoprovisioning_min_count: 4, autoprovisioning_max_count: 4000}
      - {autoprovisioning_resource_type: tpu-v7x-slice, autoprovisioning_max_count: 64}
      - {autoprovisioning_machine_type: tpu7x-standard-4t, autoprovisioning_max_count: 64}
      - {autoprovisioning_machine_type: a2-megagpu-16g}
      - {autoprovisioning_machine_type: g9-standard-8, autoprovisioning_max_count: 6}
  resources:
    google_container_cluster.this:
      cluster_autoscaling:
      - enabled: true
        auto_provisioning_defaults: [{disk_type: hyperdisk-balanced}]
        resource_limits:
        - {resource_type: cpu, minimum: 4, maximum: 4000}
        - {resource_type: memory, minimum: 1, maximum: 10000000}
        - {resource_type: nvidia-next, maximum: 6}
        - {resource_type: nvidia-tesla-a100, maximum: 1000}
        - {resource_type: tpu7x, maximum: 128}
- name: auto-provisioning of GPUs alone
  settings:
    version_prefix: 1.36.2-
    zone: us-east5-a  # the deployment's zone, where the cluster has a region of its own
    cluster_autoscaling: {limits: [{autoprovisioning_resource_type: nvidia-l4, autoprovisioning_max_count: 8}]}
  resources:
    google_container_cluster.this:
      min_master_version: 1.36.2
      cluster_autoscaling: [{auto_provisioning_locations: null, auto_provisioning_defaults: [{disk_type: pd-balanced}]}]
- name: checkpointing, gateways, timeouts, and a warm Pathways node beside TPUs in an AI zone
  settings:
    enable_multi_tier_checkpointing: true
    enable_gcsfuse_csi: true
    enable_gateway_api: true
    enable_external_dns_endpoint: true
    timeout_delete: 1h30m
    maintenance_start_time: null
    monitoring_components: [NEWER, JOBSET, SYSTEM_COMPONENTS]
    system_node_pool_disk_type: hyperdisk-balanced
    enable_pathways_for_tpus: true
    pathways_node_pool_zones: [us-central1-a]
    pathways_node_pool_node_count: {total_min_nodes: 1}
    zone: us-central1-ai1a
    cluster_autoscaling: {limits: []}
  outputs:
    enable_multi_tier_checkpointing: true
    mtc_service_account_member: serviceAccount:test-project.svc.id.goog[gke-managed-checkpointing/gke-checkpointing-multitier-node]
    uses_dns_endpoint: true
  resources:
    google_container_cluster.this:
      gateway_api_config: [{channel: CHANNEL_STANDARD}]
      addons_config: [{http_load_balancing: [{disabled: false}]}]
      maintenance_policy: []
      monitoring_config: [{enable_components: [SYSTEM_COMPONENTS, DCGM, JOBSET, NEWER]}]
      cluster_autoscaling: [{auto_provisioning_locations: [us-central1-a, us-central1-ai1a]}]
      timeouts: {delete: 1h30m}
    google_container_node_pool.system[0]: {node_config: [{machine_type: n4-standard-4}], timeouts: {delete: 1h30m}}
    google_container_node_pool.pathways[0]: {node_locations: [us-central1-a], initial_node_count: 1, timeouts: {delete: 1h30m}}
    module.inference_gateway[0].helm_release.this: null
- name: confidential defaults, listed zones, and an exclusion without a start
  settings:
    enable_confidential_nodes: true
    enable_confidential_storage: true
    boot_disk_kms_key: projects/test-project/locations/us-central1/keyRings/ring/cryptoKeys/key
    enable_external_dns_endpoint: true
    use_dns_endpoint: false
    zone: us-central1-a
    autoprovisioning_zones: [us-central1-f]
    cluster_autoscaling: {limits: []}
    maintenance_exclusions: [{name: hold, exclusion_scope: NO_MINOR_OR_NODE_UPGRADES, exclusion_end_time_behavior: UNTIL_END_OF_SUPPORT}]
  outputs: {uses_dns_endpoint: false}
  resources:
    google_container_cluster.this:
      node_config: [{machine_type: n2d-standard-4}]
      cluster_autoscaling: [{auto_provisioning_locations: [us-central1-f]}]
      maintenance_policy: [{maintenance_exclusion: [{exclusion_name: hold}]}]
    google_container_node_pool.system[0]: {node_config: [{machine_type: n2d-standard-4, disk_type: hyperdisk-balanced}]}
- name: adopted
  settings:
    additional_networks:
    - {network: data, subnetwork: data-sub, subnetwork_project: test-project, network_ip: null, nic_type: GVNIC, stack_type: null,
       queue_count: null, access_config: [], ipv6_access_config: [], alias_ip_range: []}
    take_ownership: true
    capacity_label: false
    system_node_pool_kubernetes_labels: {tier: system}
    configure_workload_identity_sa: true
    workload_identity_service_account_email: trainer@test-project.iam.gserviceaccount.com
    automount_service_account_token: false
  resources:
    module.networks[0].module.objects.helm_release.this: {take_ownership: true}
    kubernetes_service_account_v1.workload[0]: {automount_service_account_token: false}
    google_container_node_pool.system[0]: {node_config: [{labels: {tier: system, blueprint-compiler/capacity: null}}]}

rejected:
- message: "The provider takes maintenance_exclusions only beside a window"
  settings:
    maintenance_start_time: null
    maintenance_exclusions: [{name: hold, exclusion_scope: NO_MINOR_OR_NODE_UPGRADES, exclusion_end_time_behavior: UNTIL_END_OF_SUPPORT}]
- message: "autoprovisioning_zones needs at least one zone, and cluster_autoscaling"
  settings: {autoprovisioning_zones: [us-central1-a]}
- message: "Multi-tier checkpointing needs the Cloud Storage FUSE driver"
  settings: {enable_multi_tier_checkpointing: true}
- message: "Multi-tier checkpointing needs GKE 1.32.4-gke.1415000"
  settings: {enable_multi_tier_checkpointing: true, enable_gcsfuse_csi: true, version_prefix: 1.31.}
- message: "pathways_node_pool_zones is empty"
  settings: {pathways_node_pool_zones: []}
- message: "is not a length of time above zero"
  settings: {timeout_create: "60", timeout_update: 0m, timeout_delete: 1d}
- message: "use_dns_endpoint needs an endpoint that takes traffic"
  settings: {use_dns_endpoint: true}
- message: "A cidr_block of master_authorized_networks is not an IP range"
  settings: {master_authorized_networks: [{cidr_block: 203.0.113.7, display_name: office}]}
- message: "The system pool's machine type cannot boot from Hyperdisk"
  settings: {system_node_pool_machine_type: e2-standard-8, system_node_pool_disk_type: hyperdisk-balanced}
- message: "machine_facts must map each machine type to its facts"
  settings: {machine_facts: {tpu8-standard-4t: 4}}
- message: "service_account has been removed"
  settings: {service_account: {email: a@example.com, scopes: []}}
- message: "upgrade_settings.strategy must be SURGE, the only strategy that this module configures"
  settings: {upgrade_settings: {strategy: BLUE_GREEN}}
- message: "upgrade_settings has a negative number"
  settings: {upgrade_settings: {strategy: SURGE, max_surge: -1}}
- message: "An upgrade cannot proceed when max_surge and max_unavailable are both 0"
  settings: {upgrade_settings: {strategy: SURGE, max_unavailable: 0}}
- message: "A taint's effect is not in GKE's spelling"
  settings: {system_node_pool_taints: [{key: a, value: b, effect: NoSchedule}]}
- message: "Confidential storage needs a customer-managed key"
  settings: {enable_confidential_storage: true, system_node_pool_disk_type: hyperdisk-balanced}
- message: "auto_monitoring_scope must be ALL or NONE"
  settings: {auto_monitoring_scope: OTHER}
- message: "cluster_availability_type must be REGIONAL or ZONAL"
  settings: {cluster_availability_type: OTHER}
- message: "cluster_reference_type must be SELF_LINK or NAME"
  settings: {cluster_reference_type: OTHER}
- message: "autoscaling_profile must be BALANCED, OPTIMIZE_UTILIZATION or PROFILE_UNSPECIFIED"
  settings: {autoscaling_profile: OTHER}
- message: "networking_mode must be VPC_NATIVE or ROUTES"
  settings: {networking_mode: OTHER}
- message: "release_channel must be RAPID, REGULAR, STABLE, EXTENDED or UNSPECIFIED"
  settings: {release_channel: OTHER}
- message: "A ZONAL cluster needs a zone"
  settings: {cluster_availability_type: ZONAL}
- message: "network_id does not name a VPC network"
  settings: {network_id: projects/p/networks/n}
- message: "version_prefix is not the start of a GKE version"
  settings: {version_prefix: v1.36}
- message: "additional_networks needs multi-networking"
  settings:
    enable_multi_networking: false
    additional_networks: [{network: data, subnetwork: data-sub, subnetwork_project: test-project, network_ip: null, nic_type: GVNIC, stack_type: null, queue_count: null, access_config: [], ipv6_access_config: [], alias_ip_range: []}]
- message: "Multi-networking needs Dataplane V2"
  settings: {enable_multi_networking: true, enable_dataplane_v2: false}
- message: "Dataplane V2 enforces network policies itself"
  settings: {enable_dataplane_v2: true, network_policy: {enabled: true}}
- message: "FQDN network policies need Dataplane V2"
  settings: {enable_fqdn_network_policy: true}
- message: "default_max_pods_per_node needs a VPC-native cluster"
  settings: {default_max_pods_per_node: 32, networking_mode: ROUTES}
- message: "ML diagnostics needs workload identity"
  settings: {enable_ml_diagnostics: true}
- message: "Workload identity has no Google service account to act as"
  settings: {configure_workload_identity_sa: true}
- message: "The system pool's machine type cannot be a Confidential VM"
  settings: {enable_confidential_nodes: true, system_node_pool_machine_type: e2-standard-4}
- message: "Confidential storage needs a Hyperdisk boot disk"
  settings: {enable_confidential_storage: true, boot_disk_kms_key: key, system_node_pool_disk_type: pd-ssd}
- message: "The namespace is not a valid Kubernetes name"
  settings: {namespace: Team_A}
- message: "system_node_pool_node_count is not a range"
  settings: {system_node_pool_node_count: {total_min_nodes: 3, total_max_nodes: 2}}
- message: "pathways_node_pool_node_count is not a range"
  settings: {pathways_node_pool_node_count: {total_min_nodes: 3, total_max_nodes: 2}}
- message: "A maintenance exclusion needs exactly one end"
  settings: {maintenance_exclusions: [{name: hold, start_time: '2026-01-01T00:00:00Z', exclusion_scope: NO_UPGRADES}]}
- message: "A maintenance exclusion with an end_time needs a start_time too"
  settings: {maintenance_exclusions: [{name: hold, end_time: '2026-01-09T00:00:00Z', exclusion_scope: NO_UPGRADES}]}
- message: "exclusion_scope must be NO_UPGRADES, NO_MINOR_UPGRADES or NO_MINOR_OR_NODE_UPGRADES"
  settings:
    maintenance_exclusions: [{name: hold, start_time: '2026-01-01T00:00:00Z', exclusion_scope: ALL, end_time: '2026-01-09T00:00:00Z'}]
- message: "cluster_dns must be PROVIDER_UNSPECIFIED, PLATFORM_DEFAULT, CLOUD_DNS or KUBE_DNS"
  settings: {cloud_dns_config: {cluster_dns: BIND}}
- message: "cluster_dns_scope must be DNS_SCOPE_UNSPECIFIED, CLUSTER_SCOPE or VPC_SCOPE"
  settings: {cloud_dns_config: {cluster_dns_scope: GLOBAL}}
- message: "additive_vpc_scope_dns_domain needs Cloud DNS at cluster scope"
  settings: {cloud_dns_config: {additive_vpc_scope_dns_domain: demo.internal}}
- message: "autoprovisioning_disk_size_gb must be at least 10"
  settings: {cluster_autoscaling: {limits: [], autoprovisioning_disk_size_gb: 5}}
- message: "autoprovisioning_disk_type must be pd-standard, pd-balanced, pd-ssd or hyperdisk-balanced"
  settings: {cluster_autoscaling: {limits: [], autoprovisioning_disk_type: local-ssd}}
- message: "An auto-provisioning limit is not a range"
  settings: {cluster_autoscaling: {limits: [{autoprovisioning_resource_type: cpu, autoprovisioning_min_count: 2000}]}}
- message: "is not a valid cluster name"
  settings: {deployment_name: my_cluster}
- message: "The slice controller needs GKE"
  settings: {enable_slice_controller: true, version_prefix: 1.34.}
- message: "ML diagnostics needs GKE"
  settings:
    enable_ml_diagnostics: true
    configure_workload_identity_sa: true
    service_account_email: gke-nodes@test-project.iam.gserviceaccount.com
    min_master_version: 1.35.0-gke.274500
- message: "names a machine type with no known accelerator"
  settings: {cluster_autoscaling: {limits: [{autoprovisioning_machine_type: n2-standard-8}]}}
- message: "does not fill whole machines"
  settings:
    cluster_autoscaling: {limits: [{autoprovisioning_machine_type: ct6e-standard-4t, autoprovisioning_max_count: 6}]}
- message: "answered with status 404"
  settings: {enable_inference_gateway: true}
  data: {http.inference_gateway: {status_code: 404, response_body: ''}}
