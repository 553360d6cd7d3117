base:
  cluster_id: projects/my-project/locations/us-central1/clusters/main
  capacity_gib: 1024
  labels: {team: research}
  gcs_bucket_name: training_data
  network_storage:
    server_ip: ""
    remote_mount: training_data
    local_mount: /data
    fs_type: gcsfuse
    mount_options: defaults,_netdev,implicit_dirs
    client_install_runner: {}
    mount_runner: {}

data:
  google_project.cluster: {number: "1234"}

accepted:
- name: a bucket
  settings: {gcsfuse_storage_class_name: gcsfusecsi-training}
  outputs:
    pvc_name: training-data-pvc
    persistent_volume_claims: {name: training-data-pvc, namespace: default, mount_path: /data, storage_type: gcs}
  resources:
    google_storage_bucket_iam_member.service_agent[0]:
      bucket: training_data
      role: roles/storage.admin
      member: serviceAccount:service-1234@container-engine-robot.iam.gserviceaccount.com
- name: a claim in further namespaces
  settings: {additional_namespaces: [default, research]}
  resources:
    module.copy["default"].helm_release.this: null
    module.copy["research"].helm_release.this: {namespace: research}
- name: a narrower role
  settings: {gcsfuse_storage_class_name: gcsfusecsi-serving, gcsfuse_service_agent_role: projects/my-project/roles/scan}
  resources:
    google_storage_bucket_iam_member.service_agent[0]: {role: projects/my-project/roles/scan}
- name: the role is granted elsewhere
  settings: {gcsfuse_storage_class_name: gcsfusecsi-serving, grant_gcsfuse_service_agent_role: false}
  resources: {"google_storage_bucket_iam_member.service_agent[0]": null}
- name: a bucket without a profile
  resources: {"google_storage_bucket_iam_member.service_agent[0]": null}
- name: Filestore
  settings: {gcs_bucket_name: null, filestore_id: projects/my-project/locations/us-central1-c/instances/home}
  outputs:
    persistent_volume_claims: {name: home-pvc, storage_type: filestore}
- name: Lustre, with names of its own
  settings:
    gcs_bucket_name: null
    lustre_id: projects/my-project/locations/us-central1-c/instances/fast
    namespace: research
    pv_name: scratch-volume
    pvc_name: scratch
  outputs:
    persistent_volume_claims: {name: scratch, namespace: research, storage_type: lustre}
- name: adopted
  settings: {take_ownership: true}
  resources: {module.volume.helm_release.this: {take_ownership: true}}

rejected:
- settings: {capacity_gib: 0}
  message: Set capacity_gib to a positive number
- settings: {gcs_bucket_name: null}
  message: exactly one source
- settings: {filestore_id: projects/my-project/locations/us-central1-c/instances/home}
  message: exactly one source
- settings: {gcs_bucket_name: null, filestore_id: home}
  message: filestore_id is not a full id
- settings: {gcs_bucket_name: null, lustre_id: fast}
  message: lustre_id is not a full id
- settings: {gcsfuse_storage_class_name: training}
  message: gcsfuse_storage_class_name must be
- settings: {gcs_bucket_name: null, lustre_id: projects/my-project/zones/us-central1-c/instances/fast}
  message: lustre_id is not a full id
- settings: {gcsfuse_service_agent_role: storage.admin}
  message: not a role's full name
