base:
  project_id: test-project
  deployment_name: lab
  zone: us-central1-c
  name: scratch
  remote_mount: lustrefs
  network_id: projects/test-project/global/networks/net
  network_self_link: https://www.googleapis.com/compute/v1/projects/test-project/global/networks/net
  private_vpc_connection_peering: servicenetworking-googleapis-com
  labels: {team: ml}

accepted:
- name: every setting
  settings:
    description: Scratch space
    size_gib: 18000
    per_unit_storage_throughput: 1000
    gke_support_enabled: true
    kms_key: projects/test-project/locations/us-central1/keyRings/ring/cryptoKeys/key
    local_mount: /lustre
    mount_options: flock
  outputs:
    lustre_id: projects/test-project/locations/us-central1-c/instances/scratch
    capacity_gib: 18000
    network_storage: {remote_mount: /lustrefs, local_mount: /lustre, fs_type: lustre, mount_options: flock}
  resources:
    google_lustre_instance.this: {filesystem: lustrefs, capacity_gib: "18000", per_unit_storage_throughput: "1000"}
- name: a random name and an empty key
  settings: {name: null, kms_key: ""}
  resources:
    google_lustre_instance.this: {kms_key: null}
- name: import
  settings: {import_gcs_bucket_uri: "gs://data/", import_job_image: "example.com/gcloud:1"}
  resources:
    google_cloud_run_v2_job.import[0]: {location: us-central1}
rejected:
- settings: {import_gcs_bucket_uri: data}
  message: not a Cloud Storage location
- {settings: {network_id: net}, message: network_id must look like}
- {settings: {network_self_link: global/networks/other}, message: name different networks}
- {settings: {private_vpc_connection_peering: ""}, message: Add a private-service-access module}
- {settings: {remote_mount: /lustrefs}, message: must be 1 to 8 letters and digits}
