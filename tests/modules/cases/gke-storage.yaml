base:
  project_id: my-project
  cluster_id: projects/my-project/locations/us-central1/clusters/main
  labels: {team: research}
  storage_type: Hyperdisk-balanced
  access_mode: ReadWriteOnce
  sc_reclaim_policy: Delete
  capacity_gb: 100

accepted:
- name: defaults
  outputs:
    persistent_volume_claims:
    - {name: hyperdisk-balanced-pvc-0, mount_path: /data/hyperdisk-balanced-pvc-0, storage_type: hyperdisk-balanced}
- name: confidential disks
  settings:
    disk_encryption_kms_key: projects/my-project/locations/us-central1/keyRings/main/cryptoKeys/disks
    enable_confidential_storage: true
    mount_options: noatime
    namespace: research
    pv_mount_path: /mnt/
    pvc_count: 2
    sc_topology_zones: [us-central1-c]
    sc_volume_binding_mode: immediate
    storage_name: models
  outputs:
    persistent_volume_claims:
    - {name: models-pvc-0, namespace: research, mount_path: /mnt/models-pvc-0}
    - {name: models-pvc-1, namespace: research, mount_path: /mnt/models-pvc-1}
- name: a class without claims
  settings: {storage_type: Parallelstore, private_vpc_connection_peering: servicenetworking, pvc_count: 0}
  outputs: {persistent_volume_claims: []}
- name: a storage pool
  settings: {disk_storage_pool: projects/my-project/zones/us-central1-c/storagePools/shared}
- name: adopted
  settings: {take_ownership: true}
  resources:
    module.class.helm_release.this: {take_ownership: true}
    module.claim[0].helm_release.this: {take_ownership: true}

rejected:
- settings: {access_mode: RWO}
  message: access_mode must be
- settings: {capacity_gb: 0}
  message: Set capacity_gb to a positive number
- settings: {storage_type: parallelstore, disk_encryption_kms_key: key}
  message: Parallelstore cannot be encrypted
- settings: {enable_confidential_storage: true}
  message: needs a Cloud KMS key
- settings: {pv_mount_path: "/data:ro"}
  message: colon in a mount path
- settings: {pvc_count: 1.5}
  message: pvc_count must be a whole number
- settings: {sc_reclaim_policy: Recycle}
  message: must be Retain or Delete
- settings: {sc_volume_binding_mode: Later}
  message: must be Immediate or WaitForFirstConsumer
- settings: {storage_name: My_Disks}
  message: storage_name is not a valid name
- settings: {storage_type: pd-ssd}
  message: storage_type must be
- settings: {disk_storage_pool: shared}
  message: disk_storage_pool is not a full name
