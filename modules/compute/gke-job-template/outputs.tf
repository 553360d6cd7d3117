output "instructions" {
  description = "How to run the Job."
  value       = <<-EOT
    The Job is in ${local.name}.yaml, in this deployment group's folder. Edit a copy if you like, then run it from there:
      kubectl create -f ${local.name}.yaml
  EOT
  depends_on  = [local_file.job]
}
