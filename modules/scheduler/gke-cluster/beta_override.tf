terraform {
  required_providers {
    google-beta = {
      source  = "registry.terraform.io/hashicorp/google-beta"
      version = ">= 7.33"
    }
  }
}

resource "google_container_cluster" "this" {
  provider = google-beta

  dynamic "managed_machine_learning_diagnostics_config" {
    for_each = var.enable_ml_diagnostics ? [1] : []
    content {
      enabled = true
    }
  }
}
