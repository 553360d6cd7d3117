locals {
  # A domain-scoped project example.com:name has the pool name.example.com.svc.id.goog.
  workload_pool = "${join(".", reverse(split(":", var.project_id)))}.svc.id.goog"

  workload_account = var.workload_identity_service_account_email != null ? var.workload_identity_service_account_email : var.service_account_email

  namespace_is_builtin = contains(["default", "kube-node-lease", "kube-public", "kube-system"], var.namespace)
  other_namespaces     = toset([for name in var.additional_namespaces : name if name != var.namespace])
  namespace_labels     = var.enable_ml_diagnostics ? { managed-mldiagnostics-gke = "true" } : {}
}

resource "kubernetes_namespace_v1" "workloads" {
  count = local.namespace_is_builtin ? 0 : 1

  metadata {
    name   = var.namespace
    labels = local.namespace_labels
  }

  # Kubernetes cannot finish deleting a namespace once the nodes that serve its add-on APIs are gone.
  depends_on = [google_container_cluster.this, google_container_node_pool.system]
}

resource "kubernetes_labels" "builtin_namespace" {
  count = local.namespace_is_builtin && var.enable_ml_diagnostics ? 1 : 0

  api_version = "v1"
  kind        = "Namespace"
  labels      = local.namespace_labels

  metadata {
    name = var.namespace
  }

  depends_on = [google_container_cluster.this, google_container_node_pool.system]
}

resource "kubernetes_service_account_v1" "workload" {
  count = var.configure_workload_identity_sa ? 1 : 0

  automount_service_account_token = var.automount_service_account_token

  metadata {
    name        = var.k8s_service_account_name
    namespace   = var.namespace
    annotations = { "iam.gke.io/gcp-service-account" = local.workload_account }
  }

  depends_on = [google_container_cluster.this, google_container_node_pool.system, kubernetes_namespace_v1.workloads]
}

resource "google_service_account_iam_member" "workload_identity" {
  count = var.configure_workload_identity_sa ? 1 : 0

  service_account_id = format(
    "projects/%s/serviceAccounts/%s",
    try(regex("@([^.]+)\\.iam\\.gserviceaccount\\.com$", local.workload_account)[0], var.project_id),
    local.workload_account,
  )
  role   = "roles/iam.workloadIdentityUser"
  member = "serviceAccount:${local.workload_pool}[${var.namespace}/${var.k8s_service_account_name}]"

  # The workload pool exists only once the project has had a cluster.
  depends_on = [google_container_cluster.this]
}

resource "google_service_account_iam_member" "other_namespace" {
  for_each = toset([for name in local.other_namespaces : name if var.configure_workload_identity_sa])

  service_account_id = google_service_account_iam_member.workload_identity[0].service_account_id
  role               = "roles/iam.workloadIdentityUser"
  member             = "serviceAccount:${local.workload_pool}[${each.key}/${var.k8s_service_account_name}]"
}

# Helm creates the namespace of a release if it is missing, whoever else does so meanwhile, and never deletes it.
module "other_namespace" {
  source   = "../../internal/manifests"
  for_each = local.other_namespaces

  name      = "workload-account"
  namespace = each.key

  manifests = [
    for name in [var.k8s_service_account_name] : yamlencode({
      apiVersion = "v1"
      kind       = "ServiceAccount"
      metadata = {
        name        = name
        namespace   = each.key
        annotations = { "iam.gke.io/gcp-service-account" = local.workload_account }
      }
    }) if var.configure_workload_identity_sa
  ]

  depends_on = [google_container_cluster.this, google_container_node_pool.system]
}
