base:
  project_id: test-project
  cluster_id: projects/test-project/locations/us-central1/clusters/demo
  gke_version: 1.36.0-gke.3712000
  internal_ghpc_module_id: compute_pool
  zones: [us-central1-c]
  labels: {team: research}

accepted:
- name: defaults
  settings: {zones: null}
  outputs:
    node_pool_names: [c2-standard-60-computepool]
    allocatable_cpu_per_node: 29.855
    allocatable_gpu_per_node: -1
    node_count_static: 0
    tolerations: []
    tpu_topology: null
  resources:
    google_container_node_pool.this["0"]:
      autoscaling: [{total_min_node_count: 0, total_max_node_count: 1000}]
      node_config:
      - labels: {blueprint-compiler/capacity: on-demand}
        advanced_machine_features: [{threads_per_core: 1}]
        reservation_affinity: [{consume_reservation_type: NO_RESERVATION}]
- name: tuned Spot pool
  settings:
    name: tuned
    machine_type: n2d-standard-16
    spot: true
    autoscaling_total_min_nodes: 1
    autoscaling_total_max_nodes: 8
    initial_node_count: 2
    disk_size_gb: 200
    disk_type: hyperdisk-balanced
    image_type: UBUNTU_CONTAINERD
    enable_gcfs: true
    enable_secure_boot: false
    enable_private_nodes: false
    auto_upgrade: true
    threads_per_core: 2
    local_ssd_count_nvme_block: 2
    service_account_email: nodes@test-project.iam.gserviceaccount.com
    service_account_scopes: ["https://www.googleapis.com/auth/logging.write"]
    taints: [{key: dedicated, value: true, effect: NO_EXECUTE}]
    kubernetes_labels: {role: batch}
    max_pods_per_node: 32
    networking_mode: VPC_NATIVE
    upgrade_settings: {strategy: SURGE, max_surge: 1, max_unavailable: 0}
    enable_numa_aware_scheduling: true
    linux_node_config: {hugepages_config: {hugepage_size_2m: 1024}}
    enable_confidential_nodes: true
    confidential_instance_type: SEV
    enable_confidential_storage: true
    boot_disk_kms_key: projects/test-project/locations/us-central1/keyRings/ring/cryptoKeys/key
    timeout_create: 60m
    timeout_update: 90m
    timeout_delete: 1h30m
    disk_storage_pool: projects/test-project/zones/us-central1-c/storagePools/boot
  outputs: {allocatable_cpu_per_node: 15.89, node_count_static: 2}
  resources:
    google_container_node_pool.this["0"]:
      timeouts: {delete: 1h30m}
      node_config:
      - labels: {role: batch, blueprint-compiler/capacity: spot}
        storage_pools: [projects/test-project/zones/us-central1-c/storagePools/boot]
        taint: [{key: dedicated, value: "true", effect: NO_EXECUTE}]
        local_nvme_ssd_block_config: [{local_ssd_count: 2}]
- name: cubes for dynamic slicing in a shared reservation block
  settings:
    machine_type: tpu7x-standard-4t
    num_slices: 2
    static_node_count: 16
    placement_policy: {type: COMPACT, name: cubes, tpu_topology: 4x4x4}
    accelerator_topology_mode: PROVISION_ONLY
    delete_idle_slices: true
    delete_idle_slices_image: example.com/kubectl:1
    reservation_affinity:
      consume_reservation_type: SPECIFIC_RESERVATION
      specific_reservations: [{name: projects/owner/reservations/held/reservationBlocks/b/reservationSubBlocks/s}]
  outputs: {tpu_accelerator_type: tpu7x, tpu_chips_per_node: 4, tpu_topology: 4x4x4, node_count_static: 16}
  resources:
    module.idle_slices["1"].helm_release.this:
      name: idle-slices-tpu7x-standard-4t-computepool-1
      values: ["\"image\": \"example.com/kubectl:1\"\n\"pool\": \"tpu7x-standard-4t-computepool-1\"\n"]
    # Another value would replace the pools of every existing deployment.
    terraform_data.shape: {input: topology=4x4x4 block_ssds=0 ephemeral_ssds=0}
    google_container_node_pool.this["1"]:
      name: tpu7x-standard-4t-computepool-1
      node_count: 16
      placement_policy: [{policy_name: cubes, tpu_topology: 4x4x4}]
      upgrade_settings: [{max_surge: 0, max_unavailable: 16}]
      node_config:
      - disk_type: hyperdisk-balanced
        labels: {blueprint-compiler/capacity: reserved, cloud.google.com/gke-tpu-accelerator: null}
        taint: [{key: google.com/tpu, value: present, effect: NO_SCHEDULE}]
        reservation_affinity: [{values: [projects/owner/reservations/held/reservationBlocks/b/reservationSubBlocks/s]}]
- name: single-host TPU with a policy
  settings:
    machine_type: tpu7x-standard-4t
    static_node_count: 1
    placement_policy: {type: COMPACT, name: host, tpu_topology: 2x2x1}
  outputs: {tpu_topology: 2x2x1}
  resources:
    google_container_node_pool.this["0"]:
      placement_policy: []
- name: queued flex-start TPU slice
  settings:
    machine_type: ct6e-standard-4t
    placement_policy: {type: COMPACT, tpu_topology: 4x4}
    enable_flex_start: true
    enable_queued_provisioning: true
    auto_repair: false
    max_run_duration: 3600
    autoscaling_min_node_count: 0
    autoscaling_max_node_count: 4
  outputs:
    node_count_static: 4
    tolerations: [{key: google.com/tpu}, {key: cloud.google.com/gke-queued}]
  resources:
    google_container_node_pool.this["0"]:
      queued_provisioning: [{enabled: true}]
      node_config: [{flex_start: true, max_run_duration: 3600s, labels: {blueprint-compiler/capacity: queued}}]
- name: TPU that the table lacks, on a future reservation
  settings:
    machine_type: tpu8-standard-4t
    is_reservation_active: false
    static_node_count: 0
    reservation_affinity:
      consume_reservation_type: SPECIFIC_RESERVATION
      specific_reservations: [{name: next-year, project: owner}]
  outputs: {tpu_accelerator_type: tpu8, tpu_chips_per_node: 4, allocatable_cpu_per_node: -1}
  resources:
    google_container_node_pool.this["0"]:
      node_config: [{reservation_affinity: [{values: [projects/owner/reservations/next-year]}]}]
- name: GPU described by the user
  settings:
    machine_type: g9-standard-8
    machine_facts:
      g9-standard-8: {kind: gpu, accelerator: nvidia-next, count: 2, vcpus: 8, memory_gib: 64}
    guest_accelerator: [{gpu_sharing_config: {gpu_sharing_strategy: TIME_SHARING, max_shared_clients_per_gpu: 2}}]
    local_ssd_count_ephemeral_storage: 1
    threads_per_core: null
  outputs: {guest_accelerator: [{type: nvidia-next, count: 2}], allocatable_cpu_per_node: 7.91}
- name: GPUDirect
  settings:
    machine_type: a3-megagpu-8g
    num_node_pools: 2
    static_node_count: 2
    host_maintenance_interval: PERIODIC
    install_gpu_direct_manifests: true
    run_workload_script: true
    gpu_direct_manifests_url: http://127.0.0.1:9
    additional_networks:
    - {network: data, subnetwork: data-sub, subnetwork_project: test-project, network_ip: null, nic_type: GVNIC, stack_type: null,
       queue_count: null, access_config: [], ipv6_access_config: [], alias_ip_range: []}
  data:
    http.gpu_direct:
      status_code: 200
      response_body: |
        kind: DaemonSet
        metadata: {name: installer}
        spec: {template: {spec: {hostNetwork: true}}}
        ---
        kind: ConfigMap
        metadata: {name: scripts}
  outputs: {static_gpu_count: 32}
  resources:
    google_container_node_pool.this["0"]:
      node_config: [{ephemeral_storage_local_ssd_config: [{local_ssd_count: 16}]}]
    module.gpu_direct[0].helm_release.this: {name: gpudirect-a3-megagpu-8g-computepool}
- name: DRANET chosen automatically
  settings:
    machine_type: a4x-highgpu-4g
    placement_policy: {type: COMPACT, name: rack, tpu_topology: 1x72}
    enable_dranet: null
    dataplane_v2_enabled: true
    namespace: research
    dranet_claim_template_name: one-nic
    dranet_device_class_name: netdev.google.com
    dranet_allocation_mode: ExactCount
    dranet_device_count: 2
  outputs: {enable_dranet: true, tpu_topology: null, dranet_template_name: one-nic}
  resources:
    google_container_node_pool.this["0"]:
      placement_policy: [{policy_name: rack, tpu_topology: null}]
- name: GPUDirect with its shared ConfigMap
  settings: {machine_type: a3-highgpu-8g, run_workload_script: false}
  outputs: {sample_workload_url: null}
  resources:
    module.nccl_config[0].helm_release.this: {name: nccl-a3-highgpu-8g-computepool}
- name: DRANET on request
  settings: {machine_type: a4x-highgpu-4g, enable_dranet: true}
  outputs: {dranet_template_name: default-rdma}
  resources:
    # GKE attaches this machine's SSDs unasked. Counting them here would replace the pools of existing deployments.
    terraform_data.shape: {input: topology=none block_ssds=0 ephemeral_ssds=0}
    google_container_node_pool.this["0"]: {network_config: [{accelerator_network_profile: auto}]}
    module.dranet[0].helm_release.this: {name: dranet-a4x-highgpu-4g-computepool}
- name: DRANET on TPUs, with a template that something else creates
  settings: {machine_type: ct6e-standard-4t, enable_dranet: true, install_dranet_template: false}
  outputs: {dranet_template_name: default-netdev}
  resources:
    module.dranet[0].helm_release.this: null
- name: DRANET with a class of the user's, on a machine without SSDs
  settings: {machine_type: a3-ultragpu-8g-nolssd, enable_dranet: true, dranet_device_class_name: nics.example.com}
  outputs: {dranet_template_name: default-dranet-nics-example-com, guest_accelerator: [{type: nvidia-h200-141gb, count: 8}]}
  resources:
    google_container_node_pool.this["0"]:
      node_config: [{disk_type: hyperdisk-balanced, ephemeral_storage_local_ssd_config: []}]
- name: racks pinned to sub-blocks
  settings:
    name: rack
    machine_type: a5x-highgpu-4g-metal
    static_node_count: 18
    num_node_pools: 2
    node_image_config: {image: null, image_project: null}
    reservation_affinity:
      consume_reservation_type: SPECIFIC_RESERVATION
      specific_reservations:
      - name: held
        project: owner
        pin_to_subblocks: true
        reservation_subblocks:
          01-0007: held/reservationBlocks/b1/reservationSubBlocks/s7
          02-0001: held/reservationBlocks/b2/reservationSubBlocks/s1
  outputs:
    node_pool_names: [rack-01-0007, rack-02-0001]
    static_gpu_count: 144
    dranet_template_name: null
    guest_accelerator: [{type: nvidia-vr200, count: 4}]
    tolerations: [{key: nvidia.com/gpu}, {key: kubernetes.io/arch}]
  resources:
    google_container_node_pool.this["0"]: null
    google_container_node_pool.this["02-0001"]:
      name: rack-02-0001
      node_config: [{reservation_affinity: [{values: [projects/owner/reservations/held/reservationBlocks/b2/reservationSubBlocks/s1]}]}]
- name: settings that need a newer provider
  settings:
    static_node_count: 8
    ignore_node_count_changes: true
    best_effort_provisioning: {min_provision_nodes: 6}
    image_type: CUSTOM_CONTAINERD
    node_image_config: {image: cos-own, image_project: images}
  resources:
    google_container_node_pool.this["0"]: {node_config: [{image_type: CUSTOM_CONTAINERD}]}
- name: autoscaled slice with a total maximum
  settings:
    machine_type: ct6e-standard-4t
    placement_policy: {type: COMPACT, tpu_topology: 4x4}
    autoscaling_total_max_nodes: 4
  resources:
    google_container_node_pool.this["0"]:
      autoscaling: [{min_node_count: 0, max_node_count: 4, total_min_node_count: null, total_max_node_count: null}]
- name: autoscaled slice without limits
  settings:
    name: slice
    num_slices: 1
    machine_type: ct5p-hightpu-4t
    placement_policy: {type: COMPACT, tpu_topology: 2x2x4}
  outputs: {node_pool_names: [slice-0], node_count_static: 4}
  resources:
    google_container_node_pool.this["0"]: {autoscaling: [{max_node_count: 4, total_max_node_count: null}]}
- name: single-host TPU without a policy
  settings: {machine_type: ct6e-standard-8t, static_node_count: 3}
  outputs: {tpu_topology: 2x4, tpu_chips_per_node: 8, node_count_static: 3}
- name: GPUs in two zones
  settings: {machine_type: g2-standard-24, static_node_count: 3, zones: [us-central1-a, us-central1-b]}
  outputs: {static_gpu_count: 12, allocatable_gpu_per_node: 2, node_count_static: 3}
- name: GPU attached to N1
  settings: {machine_type: n1-standard-8, guest_accelerator: [{type: nvidia-tesla-t4, count: 1}]}
  outputs: {has_gpu: true, tolerations: [{key: nvidia.com/gpu, operator: Equal, value: present, effect: NoSchedule}]}
- name: adopted slices
  settings:
    name: tpu
    machine_type: tpu7x-standard-4t
    num_slices: 2
    placement_policy: {type: COMPACT, name: cubes, tpu_topology: 4x4x4}
    autoscaling_total_max_nodes: 16
    autoscaling_by_totals: true
    capacity_label: false
    first_pool_name: tpu
    kubernetes_labels: {tier: training}
  outputs: {node_pool_names: [tpu, tpu-1]}
  resources:
    google_container_node_pool.this["0"]:
      name: tpu
      autoscaling: [{total_max_node_count: 16, max_node_count: null}]
      node_config: [{labels: {tier: training, blueprint-compiler/capacity: null}}]
- name: adopted single host
  settings:
    machine_type: tpu7x-standard-4t
    static_node_count: 1
    placement_policy: {type: COMPACT, name: cubes, tpu_topology: 2x2x1}
    single_host_placement: true
  resources:
    google_container_node_pool.this["0"]: {placement_policy: [{policy_name: cubes}]}

rejected:
- message: "first_pool_name must have at most 40"
  settings: {first_pool_name: My_Pool}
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
  settings: {taints: [{key: a, value: b, effect: NoSchedule}]}
- message: "Confidential storage needs a customer-managed key"
  settings: {enable_confidential_storage: true, disk_type: hyperdisk-balanced}
- message: "compact_placement has been removed"
  settings: {compact_placement: true}
- message: "total_min_nodes has been removed"
  settings: {total_min_nodes: 1}
- message: "total_max_nodes has been removed"
  settings: {total_max_nodes: 1}
- message: "The pool name is not valid"
  settings: {name: My_Pool}
- message: "num_node_pools must be a whole number, 0 or more"
  settings: {num_node_pools: -1}
- message: "num_slices must be a whole number, 0 or more"
  settings: {num_slices: -1}
- message: "static_node_count must be a whole number, 0 or more"
  settings: {static_node_count: -1}
- message: "num_slices and num_node_pools are both 0"
  settings: {num_slices: 0, num_node_pools: 0}
- message: "num_slices and num_node_pools both count the pools"
  settings: {num_slices: 2, num_node_pools: 2}
- message: "static_node_count turns autoscaling off"
  settings: {static_node_count: 2, autoscaling_total_max_nodes: 4}
- message: "initial_node_count is for autoscaled pools"
  settings: {static_node_count: 2, initial_node_count: 2}
- message: "initial_node_count is outside the autoscaling limits"
  settings: {initial_node_count: 8, autoscaling_total_max_nodes: 4}
- message: "GKE takes a minimum for each zone or a total, not both"
  settings: {autoscaling_min_node_count: 1, autoscaling_total_min_nodes: 2}
- message: "GKE takes a maximum for each zone or a total, not both"
  settings: {autoscaling_max_node_count: 1, autoscaling_total_max_nodes: 2}
- message: "placement_policy.type must be COMPACT, the only placement that GKE has"
  settings: {placement_policy: {type: SPREAD}}
- message: "Compact placement needs exactly one zone"
  settings: {placement_policy: {type: COMPACT}, zones: [us-central1-a, us-central1-b]}
- message: "The topology is not two or three positive numbers joined by x"
  settings: {placement_policy: {type: COMPACT, tpu_topology: '16'}}
- message: "consume_reservation_type must be NO_RESERVATION, ANY_RESERVATION or SPECIFIC_RESERVATION"
  settings: {reservation_affinity: {consume_reservation_type: SPECIFIC}}
- message: "SPECIFIC_RESERVATION takes exactly one entry in specific_reservations, and the other types take none"
  settings: {reservation_affinity: {consume_reservation_type: SPECIFIC_RESERVATION, specific_reservations: []}}
- message: "A reservation belongs to one zone, and this pool names none"
  settings:
    reservation_affinity: {consume_reservation_type: SPECIFIC_RESERVATION, specific_reservations: [{name: held}]}
    zones: null
- message: "A reservation that has not started cannot supply nodes"
  settings: {is_reservation_active: false, static_node_count: 2}
- message: "accelerator_topology_mode must be AUTO_CONNECT or PROVISION_ONLY"
  settings: {accelerator_topology_mode: OTHER}
- message: "PROVISION_ONLY needs a specific reservation"
  settings: {accelerator_topology_mode: PROVISION_ONLY}
- message: "Spot VMs cannot use a reservation"
  settings: {spot: true, auto_repair: false, reservation_affinity: {consume_reservation_type: ANY_RESERVATION}}
- message: "Flex-start cannot use a reservation"
  settings:
    enable_flex_start: true
    auto_repair: false
    reservation_affinity: {consume_reservation_type: ANY_RESERVATION}
- message: "Queued provisioning cannot use a reservation"
  settings:
    enable_queued_provisioning: true
    auto_repair: false
    reservation_affinity: {consume_reservation_type: ANY_RESERVATION}
- message: "Spot VMs cannot come through flex-start or queued provisioning"
  settings: {spot: true, enable_queued_provisioning: true}
- message: "Flex-start nodes cannot be repaired"
  settings: {enable_flex_start: true}
- message: "A flex-start pool scales up from zero"
  settings: {enable_flex_start: true, auto_repair: false, static_node_count: 2}
- message: "A queued pool scales up from zero"
  settings: {enable_queued_provisioning: true, autoscaling_total_min_nodes: 1}
- message: "Local SSDs are either ephemeral storage or block devices"
  settings: {local_ssd_count_nvme_block: 1, local_ssd_count_ephemeral_storage: 1}
- message: "A guest_accelerator count is negative"
  settings: {guest_accelerator: [{type: nvidia-l4, count: -1}]}
- message: "threads_per_core must be 0, 1, 2 or null"
  settings: {threads_per_core: 4}
- message: "host_maintenance_interval must be PERIODIC, AS_NEEDED or empty"
  settings: {host_maintenance_interval: WEEKLY}
- message: "max_pods_per_node needs a VPC-native cluster"
  settings: {max_pods_per_node: 32, networking_mode: ROUTES}
- message: "gke_version is not a GKE version"
  settings: {gke_version: 1.36.}
- message: "dranet_allocation_mode must be All or ExactCount"
  settings: {dranet_allocation_mode: OTHER}
- message: "GKE allows 40 characters"
  settings: {internal_ghpc_module_id: a_module_id_that_is_far_too_long_for_gke}
- message: "The autoscaling limits are not a range"
  settings: {autoscaling_total_min_nodes: 5, autoscaling_total_max_nodes: 4}
- message: "does not fill whole machines"
  settings: {machine_type: ct6e-standard-4t, placement_policy: {type: COMPACT, tpu_topology: 3x3}}
- message: "The reservation name cannot be read"
  settings:
    reservation_affinity: {consume_reservation_type: SPECIFIC_RESERVATION, specific_reservations: [{name: held/blocks/one}]}
- message: "The reservation names two different projects"
  settings:
    reservation_affinity: {consume_reservation_type: SPECIFIC_RESERVATION, specific_reservations: [{name: projects/owner/reservations/held, project: other}]}
- message: "Flex-start allows compact placement only"
  settings: {enable_flex_start: true, auto_repair: false, placement_policy: {type: COMPACT}}
- message: "Queued provisioning allows compact placement only"
  settings: {enable_queued_provisioning: true, placement_policy: {type: COMPACT}}
- message: "has no GPUs of its own"
  settings: {guest_accelerator: [{count: 1}]}
- message: "Confidential storage needs a Hyperdisk boot disk"
  settings: {enable_confidential_storage: true, boot_disk_kms_key: key}
- message: "DRANET needs GKE"
  settings:
    machine_type: a4x-highgpu-4g
    enable_dranet: null
    dataplane_v2_enabled: true
    gke_version: 1.33.4-gke.1036000
- message: "answered with status 404"
  settings: {machine_type: a3-highgpu-8g}
  data: {http.gpu_direct: {status_code: 404, response_body: ''}}
- message: "dranet_device_count must be a whole number, 1 or more"
  settings: {dranet_allocation_mode: ExactCount, dranet_device_count: 0}
- message: "A claim for all devices has no count"
  settings: {dranet_device_count: 2}
- message: "timeout_delete is not a length of time above zero"
  settings: {timeout_delete: 0m}
- message: "A storage pool holds only Hyperdisk"
  settings: {disk_storage_pool: projects/test-project/zones/us-central1-c/storagePools/boot}
- message: "A Hyperdisk boot disk is of type hyperdisk-balanced"
  settings: {machine_type: c3-standard-8, disk_type: hyperdisk-ml}
- message: "CUSTOM_CONTAINERD needs an image"
  settings: {image_type: CUSTOM_CONTAINERD, node_image_config: {image: ""}}
- message: "GKE uses node_image_config only for a custom image"
  settings: {node_image_config: {image: cos-own}}
- message: "min_provision_nodes must be a whole number"
  settings: {best_effort_provisioning: {min_provision_nodes: -1}}
- message: "min_provision_nodes is more than the pool starts with"
  settings: {static_node_count: 2, best_effort_provisioning: {min_provision_nodes: 3}}
- message: "Best-effort provisioning cannot be combined with a placement or workload policy"
  settings: {best_effort_provisioning: {}, placement_policy: {type: COMPACT}}
- message: "Best-effort provisioning is not offered for TPUs"
  settings: {best_effort_provisioning: {}, machine_type: ct6e-standard-4t}
- message: "pin_to_subblocks is on, and reservation_subblocks is empty"
  settings:
    reservation_affinity:
      consume_reservation_type: SPECIFIC_RESERVATION
      specific_reservations: [{name: held, pin_to_subblocks: true}]
- message: "A key of reservation_subblocks ends the name of a pool"
  settings:
    reservation_affinity:
      consume_reservation_type: SPECIFIC_RESERVATION
      specific_reservations: [{name: held, reservation_subblocks: {Rack_1: held/reservationBlocks/b/reservationSubBlocks/s}}]
- message: "A value of reservation_subblocks is not a sub-block of the reservation"
  settings:
    reservation_affinity:
      consume_reservation_type: SPECIFIC_RESERVATION
      specific_reservations: [{name: held, reservation_subblocks: {a: other/reservationBlocks/b/reservationSubBlocks/s}}]
- message: "reservation_subblocks names a sub-block twice"
  settings:
    reservation_affinity:
      consume_reservation_type: SPECIFIC_RESERVATION
      specific_reservations: [{name: held, reservation_subblocks: {a: &twice held/reservationBlocks/b/reservationSubBlocks/s, b: *twice}}]
- message: "There are 2 pools and 1 entries in reservation_subblocks"
  settings:
    num_node_pools: 2
    reservation_affinity:
      consume_reservation_type: SPECIFIC_RESERVATION
      specific_reservations: [{name: held, reservation_subblocks: {a: held/reservationBlocks/b/reservationSubBlocks/s}}]
