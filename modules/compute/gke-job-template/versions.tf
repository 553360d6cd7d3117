terraform {
  required_version = ">= 1.9"

  required_providers {
    local = {
      source  = "registry.terraform.io/hashicorp/local"
      version = ">= 2.4"
    }
  }
}
