locals {
  # Helm installs a hook without owning it, so a second release may install it again and none ever deletes it.
  hook = {
    "helm.sh/hook"               = "post-install,post-upgrade"
    "helm.sh/hook-delete-policy" = "before-hook-creation"
  }

  manifests = [
    for object in var.objects : yamlencode(merge(object, {
      metadata = merge(try(object.metadata, {}), { annotations = merge(try(object.metadata.annotations, {}), local.hook) })
    }))
  ]

  label  = "blueprint-compiler/shared-objects"
  digest = substr(sha256(join("", local.manifests)), 0, 32)
}

module "ticket" {
  source = "../manifests"

  name      = "${var.name}-turn"
  namespace = var.namespace
  manifests = [yamlencode({
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "${var.name}-turn", labels = { (local.label) = local.digest } }
  })]
}

resource "helm_release" "this" {
  name        = var.name
  namespace   = var.namespace
  chart       = "${path.module}/chart"
  values      = [yamlencode({ ticket = module.ticket.name, label = local.label, digest = local.digest, manifests = local.manifests })]
  atomic      = true
  max_history = 5
}
