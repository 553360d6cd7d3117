locals {
  sizes = {
    jobset_cpu           = var.jobset.controller_cpu
    jobset_memory        = var.jobset.controller_memory
    kueue_cpu            = var.kueue.controller_cpu
    kueue_memory         = var.kueue.controller_memory
    slice_cpu_limit      = var.kueue.slice_controller_cpu_limit
    slice_cpu_request    = var.kueue.slice_controller_cpu_request
    slice_memory_limit   = var.kueue.slice_controller_memory_limit
    slice_memory_request = var.kueue.slice_controller_memory_request
  }

  units = {
    "" = 1, m = 0.001, k = 1e3, M = 1e6, G = 1e9, T = 1e12,
    Ki = 1024, Mi = 1048576, Gi = 1073741824, Ti = 1099511627776,
  }

  # In thousandths, so that 500m and 0.5 are the same whole number.
  amounts = {
    for name, parts in { for name, size in local.sizes : name => regex(local.quantity_pattern, size) } :
    name => floor(parts[0] * local.units[parts[1]] * 1000 + 0.5)
  }

  # Small requests fit the default system pool; high limits leave room for a busy cluster.
  controllers = {
    for name in ["jobset", "kueue"] : name => {
      image = merge(regex("^(?P<repository>.+):(?P<tag>[^:]+)$", local.images[name]), { pullPolicy = "IfNotPresent" })
      resources = {
        requests = { cpu = local.sizes["${name}_cpu"], memory = local.sizes["${name}_memory"] }
        limits = {
          cpu    = local.amounts["${name}_cpu"] > 4000 ? local.sizes["${name}_cpu"] : "4"
          memory = local.amounts["${name}_memory"] > 8000 * local.units.Gi ? local.sizes["${name}_memory"] : "8Gi"
        }
      }
    }
  }

  # Kueue refuses to start with a feature gate that it does not know.
  kueue_release         = try(sum([for i, part in regex(local.version_pattern, var.kueue.version) : part * [1000, 1][i]]), 0)
  prefers_node_affinity = var.kueue.install && var.kueue.enable_dynamic_slicing_for_tpus && local.kueue_release >= 18
  kueue_feature_gates = compact([
    local.kueue_release < 14 ? "TopologyAwareScheduling" : "",
    local.prefers_node_affinity ? "TASRespectNodeAffinityPreferred" : "",
  ])

  has_kueue_config    = length(compact([var.rendered_kueue_config, var.kueue.config_path])) > 0
  kueue_template_vars = var.kueue.config_template_vars == null ? {} : var.kueue.config_template_vars

  kueue_config = (
    !local.has_kueue_config ? "" :
    var.rendered_kueue_config != null ? file(var.rendered_kueue_config) :
    endswith(var.kueue.config_path, ".tftpl") || length(local.kueue_template_vars) > 0 ?
    templatefile(var.kueue.config_path, merge(var.kueue_template_defaults, local.kueue_template_vars)) :
    file(var.kueue.config_path)
  )

  kueue_objects = [for document in split("\n---", local.kueue_config) : try(yamldecode(document), null)]

  # Those that hold a queue, less those that the configuration declares itself.
  queue_namespaces = setsubtract(
    compact([for object in local.kueue_objects : try(tostring(object.metadata.namespace), "")]),
    compact([for object in local.kueue_objects : try(object.kind == "Namespace" ? object.metadata.name : "", "")]),
  )
}

resource "helm_release" "jobset" {
  count = var.jobset.install ? 1 : 0

  name             = "jobset"
  namespace        = "jobset-system"
  repository       = local.charts.jobset.repository
  chart            = local.charts.jobset.chart
  version          = local.charts.jobset.version
  create_namespace = true
  timeout          = local.timeout
  wait             = true

  values = concat([yamlencode({
    image = local.controllers.jobset.image
    controller = {
      resources   = local.controllers.jobset.resources
      tolerations = [local.system_toleration]
    }
  })], local.charts.jobset.overrides)

  depends_on = [local.cluster]
}

# The chart's own manager configuration integrates JobSet, so it is left alone.
resource "helm_release" "kueue" {
  count = var.kueue.install ? 1 : 0

  name             = "kueue"
  namespace        = "kueue-system"
  repository       = local.charts.kueue.repository
  chart            = local.charts.kueue.chart
  version          = local.charts.kueue.version
  create_namespace = true
  timeout          = local.timeout
  wait             = true

  values = concat([yamlencode({
    controllerManager = {
      featureGates = [for gate in local.kueue_feature_gates : { name = gate, enabled = true }]
      manager      = local.controllers.kueue
      replicas     = var.kueue.controller_replicas
      tolerations  = [local.system_toleration]
    }
  })], local.charts.kueue.overrides)

  depends_on = [local.cluster, helm_release.cert_manager, helm_release.jobset]
}

module "kueue_config" {
  source = "../../internal/manifests"
  count  = local.has_kueue_config ? 1 : 0

  name              = "kueue-config"
  manifests         = [local.kueue_config]
  ensure_namespaces = { for name in local.queue_namespaces : name => try(local.declared_namespaces[name][0], {}) }

  # On destroy, Kueue has to stay until it has taken its finalizers off these objects.
  wait = true

  depends_on = [helm_release.kueue, module.slice_controller]
}
