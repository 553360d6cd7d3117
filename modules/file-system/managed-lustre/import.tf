# Terraform has no resource for an import, so a Cloud Run job asks for it, under an account that can do nothing else.
locals {
  imports = var.import_gcs_bucket_uri == null ? 0 : 1

  # The compiler reads this to decide whether beta_override.tf, which starts the job, is needed.
  # tflint-ignore: terraform_unused_declarations
  uses_beta = var.import_gcs_bucket_uri != null
}

resource "google_project_service" "run" {
  count = local.imports

  project            = var.project_id
  service            = "run.googleapis.com"
  disable_on_destroy = false
}

resource "google_service_account" "importer" {
  count = local.imports

  project      = var.project_id
  account_id   = "lustre-import-${random_id.suffix.hex}"
  display_name = "Starts an import into Managed Lustre"
}

resource "google_project_iam_custom_role" "importer" {
  count = local.imports

  project     = var.project_id
  role_id     = "lustreImport${random_id.suffix.hex}"
  title       = "Managed Lustre importer"
  permissions = ["lustre.instances.importData"]
}

resource "google_project_iam_member" "importer" {
  count = local.imports

  project = var.project_id
  role    = google_project_iam_custom_role.importer[0].name
  member  = google_service_account.importer[0].member
}

resource "google_cloud_run_v2_job" "import" {
  count = local.imports

  project             = var.project_id
  name                = "lustre-import-${random_id.suffix.hex}"
  location            = replace(var.zone, "/-[a-z0-9]+$/", "")
  labels              = local.labels
  deletion_protection = false

  template {
    template {
      service_account = google_service_account.importer[0].email
      max_retries     = 10 # a new grant takes minutes to spread

      containers {
        image   = var.import_job_image
        command = ["gcloud", "lustre", "instances", "import-data"]
        args    = [google_lustre_instance.this.id, "--gcs-path-uri=${var.import_gcs_bucket_uri}", "--lustre-path=/", "--async"]
      }
    }
  }

  depends_on = [google_project_service.run, google_project_iam_member.importer]
}
