base:
  project_id: test-project
  region: us-central1
  name: cubes

accepted:
- name: neither kind
  settings: {}
  outputs: {placement_policy: {type: null, name: null, tpu_topology: null}}
  resources: {"google_compute_resource_policy.this[0]": null}
- name: fixed slice
  settings:
    deployment_name: demo
    workload_policy: {type: HIGH_THROUGHPUT, accelerator_topology: 4x4x8}
  # Another name would replace the pools of every existing deployment.
  outputs: {placement_policy: {type: COMPACT, name: cubes-db7451f2, tpu_topology: 4x4x8}}
  resources:
    google_compute_resource_policy.this[0]:
      name: cubes-db7451f2
      workload_policy: [{type: HIGH_THROUGHPUT, accelerator_topology: 4x4x8}]
- name: dynamic slicing
  settings:
    workload_policy: {type: HIGH_THROUGHPUT, accelerator_topology: 4x4x4, accelerator_topology_mode: PROVISION_ONLY}
  outputs: {accelerator_topology_mode: PROVISION_ONLY}
- name: one block
  settings:
    workload_policy: {type: HIGH_THROUGHPUT, max_topology_distance: BLOCK}
- name: group placement
  settings: {group_placement_max_distance: 2}
  resources:
    google_compute_resource_policy.this[0]: {group_placement_policy: [{collocation: COLLOCATED}], workload_policy: []}
- name: adopted
  settings: {exact_name: cubes-96e48395, workload_policy: {type: HIGH_THROUGHPUT, accelerator_topology: 4x4x4}}
  outputs: {placement_policy: {name: cubes-96e48395}}
  resources: {"google_compute_resource_policy.this[0]": {name: cubes-96e48395}}

rejected:
- message: "exact_name must have at most 63"
  settings: {exact_name: My_Policy}
- message: "The policy name is not valid"
  settings: {name: My_Policy}
- message: "group_placement_max_distance is negative"
  settings: {group_placement_max_distance: -1}
- message: "A policy is either a group placement or a workload policy"
  settings: {group_placement_max_distance: 2, workload_policy: {type: HIGH_THROUGHPUT}}
- message: "workload_policy.type must be HIGH_THROUGHPUT or HIGH_AVAILABILITY"
  settings: {workload_policy: {type: FAST}}
- message: "workload_policy.max_topology_distance must be BLOCK, CLUSTER or SUBBLOCK"
  settings: {workload_policy: {type: HIGH_THROUGHPUT, max_topology_distance: RACK}}
- message: "workload_policy.accelerator_topology_mode must be AUTO_CONNECT or PROVISION_ONLY"
  settings:
    workload_policy: {type: HIGH_THROUGHPUT, accelerator_topology: 4x4x4, accelerator_topology_mode: AUTO_ONLY}
- message: "accelerator_topology_mode needs a topology to apply to"
  settings: {workload_policy: {type: HIGH_THROUGHPUT, accelerator_topology_mode: PROVISION_ONLY}}
- message: "Only a HIGH_THROUGHPUT policy takes accelerator_topology or max_topology_distance"
  settings: {workload_policy: {type: HIGH_AVAILABILITY, accelerator_topology: 4x4x4}}
- message: "accelerator_topology and max_topology_distance exclude each other"
  settings: {workload_policy: {type: HIGH_THROUGHPUT, accelerator_topology: 4x4x4, max_topology_distance: BLOCK}}
