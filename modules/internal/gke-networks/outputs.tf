output "names" {
  description = "Names of the Network objects, available once they exist."
  value       = var.networks[*].name
  depends_on  = [module.objects]
}
