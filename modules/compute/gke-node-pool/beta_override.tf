terraform {
  required_providers {
    google-beta = {
      source  = "registry.terraform.io/hashicorp/google-beta"
      version = ">= 7.33"
    }
  }
}

# The GA provider accepts host_maintenance_policy but never sends it, and then replaces the pool on every plan.
resource "google_container_node_pool" "this" {
  provider = google-beta
}
