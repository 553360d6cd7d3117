terraform {
  required_version = ">= 1.9"

  required_providers {
    google = {
      source  = "registry.terraform.io/hashicorp/google"
      version = ">= 7.33"
    }
    http = {
      source  = "registry.terraform.io/hashicorp/http"
      version = ">= 3.4"
    }
  }
}
