# The cloud resources that Cluster Toolkit's modules make of the group "base", with their names and arguments.
# tests/support/toolkit_states.py gives them Toolkit's addresses.

provider "google" {
  project = "bpc-test-project"
  region  = "us-central1"
}

locals {
  labels = { ghpc_blueprint = "training", ghpc_deployment = "prod" }
}

resource "terraform_data" "check" {}

resource "google_compute_network" "network" {
  name                    = "prod-net"
  auto_create_subnetworks = false
  routing_mode            = "GLOBAL"
  mtu                     = 8896
}

resource "google_compute_subnetwork" "subnet" {
  region                   = "us-central1"
  name                     = "prod-sub"
  network                  = google_compute_network.network.name
  ip_cidr_range            = "192.168.0.0/18"
  private_ip_google_access = true

  dynamic "secondary_ip_range" {
    for_each = { pods = "10.4.0.0/14", services = "10.0.32.0/20" }
    content {
      range_name    = secondary_ip_range.key
      ip_cidr_range = secondary_ip_range.value
    }
  }
}

resource "google_compute_firewall" "internal" {
  direction     = "INGRESS"
  name          = "prod-net-fw-allow-internal-traffic"
  network       = google_compute_network.network.name
  source_ranges = ["10.0.0.0/9"]

  allow {
    protocol = "icmp"
  }
}

resource "google_compute_router" "router" {
  region  = "us-central1"
  name    = "prod-net-router"
  network = google_compute_network.network.name
}

resource "google_compute_address" "nat" {
  name   = "prod-net-nat-ips-us-central1-0"
  region = "us-central1"
  labels = merge(local.labels, { ghpc_module = "vpc", ghpc_role = "network" })
}

resource "google_compute_router_nat" "nat" {
  region                             = "us-central1"
  name                               = "cloud-nat-us-central1"
  router                             = google_compute_router.router.name
  nat_ip_allocate_option             = "MANUAL_ONLY"
  nat_ips                            = [google_compute_address.nat.self_link]
  source_subnetwork_ip_ranges_to_nat = "ALL_SUBNETWORKS_ALL_IP_RANGES"
}

resource "google_service_account" "nodes" {
  account_id = "prod-nodes"
}

resource "google_project_iam_member" "role" {
  project = "bpc-test-project"
  role    = "roles/container.defaultNodeServiceAccount"
  member  = "serviceAccount:prod-nodes@bpc-test-project.iam.gserviceaccount.com"
}

resource "random_id" "bucket" {
  byte_length = 4
}

resource "google_storage_bucket" "bucket" {
  project                     = "bpc-test-project"
  name                        = "data-prod-${random_id.bucket.hex}"
  location                    = "us-central1"
  storage_class               = "REGIONAL"
  uniform_bucket_level_access = true
  labels                      = merge(local.labels, { ghpc_module = "cloud-storage-bucket", ghpc_role = "file-system" })
}
