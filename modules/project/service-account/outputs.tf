output "key" {
  description = "The account's JSON key with `generate_keys`, otherwise empty."
  value       = var.generate_keys ? base64decode(google_service_account_key.this[0].private_key) : ""
  sensitive   = true
}

output "service_account_email" {
  description = "Address of the account, available once it holds its roles."
  value       = local.email
  depends_on  = [google_project_iam_member.this, google_organization_iam_member.this, google_billing_account_iam_member.this, google_service_account.this]
}

output "service_account_iam_email" {
  description = "The account as an IAM member: `serviceAccount:ADDRESS`."
  value       = "serviceAccount:${local.email}"
  depends_on  = [google_project_iam_member.this, google_organization_iam_member.this, google_billing_account_iam_member.this, google_service_account.this]
}
