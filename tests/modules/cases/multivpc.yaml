base: {project_id: test-project, region: us-central1, deployment_name: my_lab, network_count: 1}

accepted:
- name: one block and one copy of each rule for every network
  settings:
    network_count: 2
    global_ip_address_range: 192.168.0.0/16
    subnetwork_cidr_suffix: 24
    firewall_rules:
    - {name: web, ranges: [10.0.0.0/8], allow: [{protocol: tcp, ports: [80]}]}
    - {name: shut, direction: EGRESS, ranges: [0.0.0.0/0], deny: [{protocol: all}]}
    allowed_ssh_ip_ranges: [203.0.113.7/32]
    enable_iap_rdp_ingress: true
    enable_iap_winrm_ingress: true
    extra_iap_ports: ["8080"]
    ips_per_nat: 1
    mtu: 8244
  outputs:
    network_names: [my-lab-0, my-lab-1]
    subnetwork_addresses: [192.168.0.0/24, 192.168.1.0/24]
    additional_networks:
    - {network: my-lab-0, subnetwork: my-lab-0-subnet, subnetwork_project: test-project, nic_type: GVNIC}
    - {network: my-lab-1, subnetwork: my-lab-1-subnet, subnetwork_project: test-project, nic_type: GVNIC}
  resources:
    module.vpc["1"].google_compute_network.this: {name: my-lab-1, mtu: 8244, routing_mode: REGIONAL}
    module.vpc["1"].google_compute_subnetwork.this["us-central1/my-lab-1-subnet"]: {ip_cidr_range: 192.168.1.0/24}
    module.vpc["0"].module.firewall.google_compute_firewall.rule["web-0"]: {source_ranges: [10.0.0.0/8]}
    module.vpc["1"].module.firewall.google_compute_firewall.rule["shut-1"]: {direction: EGRESS}
- name: an RDMA network that fills the whole range
  settings:
    network_name_prefix: rdma
    network_description: For MPI
    network_profile: projects/p/global/networkProfiles/us-central1-b-vpc-falcon
    network_routing_mode: REGIONAL
    network_interface_defaults: {nic_type: IRDMA}
    global_ip_address_range: 10.20.0.0/16
    enable_cloud_router: false
    enable_cloud_nat: false
    enable_iap_ssh_ingress: false
    enable_internal_traffic: false
    subnetwork_private_access: false
    delete_default_internet_gateway_routes: true
  outputs: {subnetwork_addresses: [10.20.0.0/16], additional_networks: [{network: rdma-0, nic_type: IRDMA}]}
  resources:
    module.vpc["0"].google_compute_router.this["us-central1"]: null

rejected:
- {settings: {allowed_ssh_ip_ranges: [office]}, message: must be an address or a CIDR range}
- {settings: {enable_cloud_router: false}, message: Cloud NAT runs on a Cloud Router}
- {settings: {firewall_rules: [{priority: 1}]}, message: each with a name}
- {settings: {global_ip_address_range: 172.16.0.0}, message: global_ip_address_range must be a CIDR range}
- {settings: {ips_per_nat: 1.5}, message: ips_per_nat must be a whole number}
- {settings: {mtu: 100}, message: mtu must be from 1300 to 8896}
- {settings: {network_count: 9}, message: network_count must be a whole number from 1 to 8}
- {settings: {network_profile: us-central1-b-vpc-roce}, message: A RoCE network cannot have firewall rules}
- {settings: {network_routing_mode: LOCAL}, message: must be GLOBAL or REGIONAL}
- {settings: {subnetwork_cidr_suffix: 30}, message: must be a prefix length from 4 to 29}
- {settings: {network_count: 3, subnetwork_cidr_suffix: 13}, message: 172.16.0.0/12 has no room for 3 subnets of size /13}
- {settings: {subnetwork_cidr_suffix: 8}, message: has no room}
