locals {
  subnet_name = coalesce(var.subnetwork_name, var.network_name)
  network_id  = "projects/${var.project_id}/global/networks/${var.network_name}"
  subnet_id   = "projects/${var.project_id}/regions/${var.region}/subnetworks/${local.subnet_name}"
  api         = "https://www.googleapis.com/compute/v1"
}

data "google_compute_network" "this" {
  project = var.project_id
  name    = var.network_name
}

data "google_compute_subnetwork" "this" {
  project = var.project_id
  region  = var.region
  name    = local.subnet_name
}
