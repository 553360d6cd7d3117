# What base/ and cluster/ deploy, as a blueprint.
blueprint_name: training

vars:
  project_id: bpc-test-project
  deployment_name: prod
  region: us-central1
  zone: us-central1-c
  cubes: 1

deployment_groups:
- group: base
  modules:
  - id: net
    source: modules/network/vpc
    settings:
      ips_per_nat: 1
      subnetworks: [{subnet_name: $(vars.deployment_name)-sub, subnet_region: $(vars.region), subnet_ip: 192.168.0.0/18}]
      secondary_ranges_list:
      - subnetwork_name: $(vars.deployment_name)-sub
        ranges: [{range_name: pods, ip_cidr_range: 10.4.0.0/14}, {range_name: services, ip_cidr_range: 10.0.32.0/20}]

  - id: account
    source: modules/project/service-account
    settings: {name: nodes, project_roles: [container.defaultNodeServiceAccount]}

  - id: bucket
    source: modules/file-system/cloud-storage-bucket
    settings: {name_prefix: data, random_suffix: true, local_mount: /data}

- group: cluster
  modules:
  - id: gke
    source: modules/scheduler/gke-cluster
    use: [net, account]
    settings:
      enable_private_endpoint: false
      enable_gcsfuse_csi: true
      configure_workload_identity_sa: true
      release_channel: REGULAR
      master_authorized_networks: [{cidr_block: 203.0.113.7/32, display_name: office}]

  - id: policy
    source: modules/compute/resource-policy
    settings:
      name: cube
      workload_policy: {type: HIGH_THROUGHPUT, accelerator_topology: 4x4x4}

  - id: tpus
    source: modules/compute/gke-node-pool
    use: [gke, account, policy]
    settings:
      name: tpu
      num_slices: $(vars.cubes)
      machine_type: tpu7x-standard-4t
      zones: [$(vars.zone)]
      auto_upgrade: true
      reservation_affinity: {consume_reservation_type: SPECIFIC_RESERVATION, specific_reservations: [{name: held}]}

  - id: data
    source: modules/file-system/gke-persistent-volume
    use: [gke, bucket]
    settings: {capacity_gib: 100}

  - id: scheduler
    source: modules/management/kubectl-apply
    use: [gke]
    settings:
      kueue: {install: true}
      apply_manifests:
      - content: "{apiVersion: v1, kind: ConfigMap, metadata: {name: motd}, data: {text: hello}}"
