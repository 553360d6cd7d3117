locals {
  account_id = "${var.deployment_name}-${lower(var.name)}"

  # A domain-scoped project, example.com:name, appears in addresses as name.example.com.
  email = "${local.account_id}@${join(".", reverse(split(":", var.project_id)))}.iam.gserviceaccount.com"

  project_roles = [for role in var.project_roles : strcontains(role, "/") ? role : "roles/${role}"]
  organization_roles = concat(
    var.grant_xpn_roles ? ["roles/compute.xpnAdmin", "roles/resourcemanager.organizationViewer"] : [],
    var.grant_billing_role && var.billing_account_id == "" ? ["roles/billing.user"] : [],
  )
}

resource "google_service_account" "this" {
  project      = var.project_id
  account_id   = local.account_id
  display_name = "${var.display_name} (${var.deployment_name})"
  description  = "${var.description} (${var.deployment_name})"
}

resource "google_project_iam_member" "this" {
  for_each = toset(local.project_roles)

  project = var.project_id
  role    = each.key
  member  = google_service_account.this.member
}

resource "google_organization_iam_member" "this" {
  for_each = toset(local.organization_roles)

  org_id = var.org_id
  role   = each.key
  member = google_service_account.this.member
}

resource "google_billing_account_iam_member" "this" {
  count = var.grant_billing_role && var.billing_account_id != "" ? 1 : 0

  billing_account_id = var.billing_account_id
  role               = "roles/billing.user"
  member             = google_service_account.this.member
}

resource "google_service_account_key" "this" {
  count = var.generate_keys ? 1 : 0

  service_account_id = google_service_account.this.name
}
