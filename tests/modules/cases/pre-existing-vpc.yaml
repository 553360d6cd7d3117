base: {project_id: test-project, region: us-central1}
data:
  google_compute_subnetwork.this: {ip_cidr_range: 10.128.0.0/20}

accepted:
- name: the subnet is named like the network
  settings: {network_name: shared}
  outputs:
    network_id: projects/test-project/global/networks/shared
    subnetwork_name: shared
    subnetwork_address: 10.128.0.0/20
- name: a subnet of the default network
  settings: {subnetwork_name: nodes}
  outputs:
    network_self_link: https://www.googleapis.com/compute/v1/projects/test-project/global/networks/default
    subnetwork_self_link: https://www.googleapis.com/compute/v1/projects/test-project/regions/us-central1/subnetworks/nodes

rejected:
- {settings: {network_name: projects/p/global/networks/n}, message: network_name takes a name}
- {settings: {subnetwork_name: regions/r/subnetworks/s}, message: subnetwork_name takes a name}
