output "names" {
  description = "Names of the rules, available once they exist."
  value       = var.rules[*].name
  depends_on  = [google_compute_firewall.rule]
}
