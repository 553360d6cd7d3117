# Only google-beta can start a job as it creates it.
terraform {
  required_providers {
    google-beta = {
      source  = "registry.terraform.io/hashicorp/google-beta"
      version = ">= 7.33"
    }
  }
}

resource "google_cloud_run_v2_job" "import" {
  provider = google-beta

  # The job runs once for each value: for a new instance, or another bucket.
  start_execution_token = substr(sha1("${google_lustre_instance.this.create_time} ${var.import_gcs_bucket_uri}"), 0, 12)
}
