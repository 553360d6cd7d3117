base:
  project_id: test-project
  region: us-central1
  cluster_name: existing

accepted:
- name: lookup only
  settings: {}
  data:
    google_container_cluster.this: {master_version: 1.36.0-gke.1, datapath_provider: ADVANCED_DATAPATH}
  outputs:
    cluster_id: projects/test-project/locations/us-central1/clusters/existing
    gke_version: 1.36.0-gke.1
    dataplane_v2_enabled: true
- name: additional networks
  settings:
    additional_networks: &networks
    - {network: data, subnetwork: data-sub, subnetwork_project: test-project, network_ip: null, nic_type: GVNIC, stack_type: null,
       queue_count: null, access_config: [], ipv6_access_config: [], alias_ip_range: []}
    - {network: fabric, subnetwork: fabric-sub, subnetwork_project: test-project, network_ip: null, nic_type: MRDMA, stack_type: null,
       queue_count: null, access_config: [], ipv6_access_config: [], alias_ip_range: []}
- name: RDMA subnets by prefix
  settings:
    additional_networks: *networks
    rdma_subnetwork_name_prefix: fabric-sub
- name: adopted
  settings: {additional_networks: *networks, take_ownership: true}
  resources:
    module.networks[0].module.objects.helm_release.this: {take_ownership: true}

rejected:
- message: "cluster_name is not the name of a GKE cluster"
  settings: {cluster_name: projects/p/locations/us-central1/clusters/c}
