base:
  project_id: test-project
  region: us-central1
  deployment_name: lab
  network_profile: projects/p/global/networkProfiles/us-central1-b-vpc-roce

accepted:
- name: eight subnets by default
  outputs: {network_name: lab-net, subnetwork_name_prefix: lab-subnet}
  resources:
    google_compute_subnetwork.this["us-central1/lab-subnet-7"]: {ip_cidr_range: 192.168.224.0/19}
- name: a count that is no power of two
  settings:
    network_name: rdma
    network_description: For GPUs
    network_routing_mode: REGIONAL
    mtu: 8244
    nic_type: MRDMA
    shared_vpc_host: true
    delete_default_internet_gateway_routes: true
    subnetworks_template: {count: 3, name_prefix: rail, ip_range: 10.0.0.0/16, region: us-east5}
  outputs:
    subnetwork_interfaces_gke:
    - {network: rdma, subnetwork: rail-0, nic_type: MRDMA}
    - {network: rdma, subnetwork: rail-1, nic_type: MRDMA}
    - {network: rdma, subnetwork: rail-2, nic_type: MRDMA}
  resources:
    google_compute_subnetwork.this["us-east5/rail-2"]: {ip_cidr_range: 10.0.128.0/18}
- name: a single subnet
  settings: {subnetworks_template: {count: 1, name_prefix: rail, ip_range: 10.0.0.0/16}}
  resources:
    google_compute_subnetwork.this["us-central1/rail-0"]: {ip_cidr_range: 10.0.0.0/16}
- name: bare metal
  settings: {network_profile: us-central1-b-vpc-roce-metal, subnetworks_template: null}
  outputs:
    subnetworks: {}
    subnetwork_interfaces_gke:
      [&nic {network: lab-net, subnetwork: default-subnet-1-lab-net, stack_type: IPV6_ONLY}, *nic, *nic, *nic, *nic, *nic, *nic, *nic]

rejected:
- {settings: {enable_internal_traffic: false}, message: enable_internal_traffic was removed}
- {settings: {firewall_log_config: DISABLE_LOGGING}, message: firewall_log_config was removed}
- {settings: {firewall_rules: []}, message: firewall_rules was removed}
- {settings: {mtu: 9000}, message: mtu must be from 1300 to 8896}
- {settings: {network_routing_mode: LOCAL}, message: must be GLOBAL or REGIONAL}
- {settings: {nic_type: GVNIC}, message: nic_type must be MRDMA}
- {settings: {network_profile: us-central1-b-vpc-roce-metal}, message: Set subnetworks_template to null}
- {settings: {subnetworks_template: null}, message: Only a vpc-roce-metal network can do without subnets}
- {settings: {subnetworks_template: {count: 0, name_prefix: a, ip_range: 10.0.0.0/16}}, message: count must be a whole number}
- {settings: {subnetworks_template: {count: 8, name_prefix: a, ip_range: 10.0.0.0}}, message: ip_range must be a CIDR range}
- {settings: {subnetworks_template: {count: 8, name_prefix: a, ip_range: 10.0.0.0/27}}, message: ip_range is too small}
