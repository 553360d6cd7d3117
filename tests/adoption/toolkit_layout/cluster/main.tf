# As base/main.tf, for the group "cluster".

variable "kueue_chart" {}

provider "google" {
  project = "bpc-test-project"
  region  = "us-central1"
}

data "google_client_config" "me" {}

provider "kubernetes" {
  host                   = "https://${google_container_cluster.cluster.endpoint}"
  cluster_ca_certificate = base64decode(google_container_cluster.cluster.master_auth[0].cluster_ca_certificate)
  token                  = data.google_client_config.me.access_token
}

provider "helm" {
  kubernetes = {
    host                   = "https://${google_container_cluster.cluster.endpoint}"
    cluster_ca_certificate = base64decode(google_container_cluster.cluster.master_auth[0].cluster_ca_certificate)
    token                  = data.google_client_config.me.access_token
  }
}

locals {
  account = "prod-nodes@bpc-test-project.iam.gserviceaccount.com"
  labels  = { ghpc_blueprint = "training", ghpc_deployment = "prod" }
}

resource "google_container_cluster" "cluster" {
  name                     = "prod"
  location                 = "us-central1"
  network                  = "projects/bpc-test-project/global/networks/prod-net"
  subnetwork               = "projects/bpc-test-project/regions/us-central1/subnetworks/prod-sub"
  networking_mode          = "VPC_NATIVE"
  datapath_provider        = "LEGACY_DATAPATH"
  min_master_version       = "1.35.3-gke.1000"
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
  resource_labels          = merge(local.labels, { ghpc_module = "gke-cluster", ghpc_role = "scheduler" })

  ip_allocation_policy {
    cluster_secondary_range_name  = "pods"
    services_secondary_range_name = "services"
  }

  private_cluster_config {
    enable_private_nodes   = true
    master_ipv4_cidr_block = "172.16.0.32/28"
  }

  release_channel {
    channel = "REGULAR"
  }

  master_auth {
    client_certificate_config {
      issue_client_certificate = false
    }
  }
}

resource "google_container_node_pool" "system" {
  name    = "system"
  cluster = google_container_cluster.cluster.self_link

  autoscaling {
    total_min_node_count = 2
    total_max_node_count = 10
  }

  node_config {
    machine_type    = "e2-standard-4"
    image_type      = "COS_CONTAINERD"
    disk_size_gb    = 100
    service_account = local.account
    oauth_scopes    = ["https://www.googleapis.com/auth/cloud-platform"]
    metadata        = { disable-legacy-endpoints = "true" }

    shielded_instance_config {
      enable_secure_boot = true
    }

    gvnic {
      enabled = true
    }

    workload_metadata_config {
      mode = "GKE_METADATA"
    }
  }
}

resource "google_compute_resource_policy" "policy" {
  name = "cube-96e48395"

  workload_policy {
    type                 = "HIGH_THROUGHPUT"
    accelerator_topology = "4x4x4"
  }
}

resource "google_container_node_pool" "tpu" {
  name           = "tpu"
  cluster        = google_container_cluster.cluster.id
  node_locations = ["us-central1-c"]
  node_count     = 16

  management {
    auto_repair  = true
    auto_upgrade = true
  }

  upgrade_settings {
    strategy        = "SURGE"
    max_surge       = 0
    max_unavailable = 1
  }

  placement_policy {
    type         = "COMPACT"
    policy_name  = google_compute_resource_policy.policy.name
    tpu_topology = "4x4x4"
  }

  network_config {
    enable_private_nodes = true
  }

  node_config {
    machine_type    = "tpu7x-standard-4t"
    image_type      = "COS_CONTAINERD"
    disk_size_gb    = 100
    disk_type       = "hyperdisk-balanced"
    service_account = local.account
    oauth_scopes    = ["https://www.googleapis.com/auth/cloud-platform"]
    metadata        = { disable-legacy-endpoints = "true" }
    labels          = { "cloud.google.com/gke-tpu-accelerator" = "tpu7x", "cloud.google.com/gke-tpu-topology" = "4x4x4" }
    resource_labels = merge(local.labels, { ghpc_creator = "someone", ghpc_module = "gke-node-pool", ghpc_role = "compute" })

    taint {
      key    = "google.com/tpu"
      value  = "present"
      effect = "NO_SCHEDULE"
    }

    reservation_affinity {
      consume_reservation_type = "SPECIFIC_RESERVATION"
      key                      = "compute.googleapis.com/reservation-name"
      values                   = ["projects/bpc-test-project/reservations/held"]
    }

    linux_node_config {
      sysctls = { "net.ipv4.tcp_rmem" = "4096 87380 16777216", "net.ipv4.tcp_wmem" = "4096 16384 16777216" }
      hugepages_config {}
    }

    gvnic {
      enabled = true
    }

    shielded_instance_config {
      enable_secure_boot = true
    }

    workload_metadata_config {
      mode = "GKE_METADATA"
    }
  }
}

resource "kubernetes_service_account" "workload" {
  automount_service_account_token = false

  metadata {
    name        = "workload-identity-k8s-sa"
    annotations = { "iam.gke.io/gcp-service-account" = local.account }
  }
}

resource "google_service_account_iam_member" "workload" {
  service_account_id = "projects/bpc-test-project/serviceAccounts/${local.account}"
  role               = "roles/iam.workloadIdentityUser"
  member             = "serviceAccount:bpc-test-project.svc.id.goog[default/workload-identity-k8s-sa]"
}

resource "helm_release" "kueue" {
  name             = "kueue"
  namespace        = "kueue-system"
  create_namespace = true
  chart            = var.kueue_chart
}

resource "helm_release" "queue" {
  name      = "kueue-config"
  namespace = helm_release.kueue.namespace
  chart     = "./chart"
  values    = [yamlencode({ manifests = [file("queue.yaml")] })]
}

resource "helm_release" "motd" {
  name   = "manifest-kubectl-apply-raw-1f1fd58"
  chart  = "./chart"
  values = [yamlencode({ manifests = ["{apiVersion: v1, kind: ConfigMap, metadata: {name: motd}, data: {text: hello}}"] })]
}
