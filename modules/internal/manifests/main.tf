# Helm needs no cluster and no schema to plan, so a cluster and its objects can be created in one apply.
resource "helm_release" "this" {
  name             = var.name
  namespace        = var.namespace
  chart            = "${path.module}/chart"
  values           = [yamlencode({ ensureNamespaces = var.ensure_namespaces, manifests = var.manifests })]
  atomic           = var.atomic
  create_namespace = var.create_namespace
  take_ownership   = var.take_ownership
  timeout          = var.timeout
  wait             = var.wait
  max_history      = 5
}
