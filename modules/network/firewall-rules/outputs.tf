output "firewall_rule_names" {
  description = "Names of the rules, available once they exist."
  value       = module.firewall.names
}
