output "name" {
  description = "Name of the Helm release, available once it is installed."
  value       = var.name
  depends_on  = [helm_release.this]
}
