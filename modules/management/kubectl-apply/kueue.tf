locals {
  sizes = {
    aibom_cpu            = var.k8s_aibom.controller_cpu
    aibom_memory         = var.k8s_aibom.controller_memory
    jobset_cpu           = var.jobset.controller_cpu
    jobset_memory        = var.jobset.controller_memory
    kueue_cpu            = var.kueue.controller_cpu
    kueue_memory         = var.kueue.controller_memory
    lws_cpu              = var.leaderworkerset.controller_cpu
    lws_memory           = var.leaderworkerset.controller_memory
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
    for name in ["jobset", "kueue", "lws"] : name => {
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

  has_kueue_config    = length(compact([var.rendered_kueue_config, var.kueue.config_path])) > 0
  kueue_template_vars = var.kueue.config_template_vars == null ? {} : var.kueue.config_template_vars

  kueue_config = (
    !local.has_kueue_config ? "" :
    var.rendered_kueue_config != null ? file(var.rendered_kueue_config) :
    endswith(var.kueue.config_path, ".tftpl") || length(local.kueue_template_vars) > 0 ?
    templatefile(var.kueue.config_path, merge({ namespace = "default", tpu_topology = "" }, var.kueue_template_defaults, local.kueue_template_vars)) :
    file(var.kueue.config_path)
  )

  # A team's namespace is created if it is missing, and left out of the release, so that it is never deleted.
  kueue_documents = [
    for document in split("\n---", local.kueue_config) : document
    if !strcontains(document, "\nkind: Namespace\nmetadata:\n  annotations: {blueprint-compiler/team:")
  ]
  kueue_objects = [for document in local.kueue_documents : try(yamldecode(document), null)]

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

resource "helm_release" "lws" {
  count = var.leaderworkerset.install ? 1 : 0

  name             = "lws"
  namespace        = "lws-system"
  repository       = local.charts.lws.repository
  chart            = local.charts.lws.chart
  version          = local.charts.lws.version
  create_namespace = true
  timeout          = local.timeout
  wait             = true

  values = concat([yamlencode({
    image       = { manager = local.controllers.lws.image }
    resources   = local.controllers.lws.resources
    tolerations = [local.system_toleration]
  })], local.charts.lws.overrides)

  depends_on = [local.cluster]
}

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
  values           = local.kueue_values

  depends_on = [local.cluster, helm_release.cert_manager, helm_release.jobset, helm_release.lws]

  lifecycle {
    precondition {
      condition     = alltrue([for text in local.kueue_files : can(keys(yamldecode(text)))]) && !can([local.kueue_file.apiVersion, local.kueue_file.kind])
      error_message = "kueue.helm_values_path is not one YAML map of Helm values. Kubernetes objects go in kueue.config_path or apply_manifests."
    }

    precondition {
      condition     = alltrue([for key in ["nameOverride", "fullnameOverride"] : contains(["", "kueue"], try(coalesce(local.kueue_file[key]), ""))])
      error_message = "kueue.helm_values_path renames Kueue's objects, which other programs look up by name. Remove nameOverride and fullnameOverride."
    }

    precondition {
      condition     = length(local.gates_from_file) == try(length(local.kueue_file.controllerManager.featureGates), 0)
      error_message = "controllerManager.featureGates in kueue.helm_values_path must list each gate once, as {name: NAME, enabled: true or false}."
    }

    precondition {
      condition     = alltrue([for layer in local.manager_from_file : length(layer) > 0])
      error_message = "managerConfig.controllerManagerConfigYaml in kueue.helm_values_path must be text that holds a YAML map. Write it as a | block."
    }

    precondition {
      condition     = alltrue([for layer in local.manager_from_file : !can(layer.featureGates)])
      error_message = "kueue.helm_values_path has featureGates inside the manager configuration, and Kueue does not start with gates in two places. Move them to controllerManager.featureGates."
    }

    precondition {
      condition     = local.kueue_release >= 17 || length(local.manager_from_file) == 0
      error_message = "The manager configuration in kueue.helm_values_path can be merged only from Kueue 0.17.0. Raise kueue.version, or give a whole configuration in chart_values."
    }
  }
}

module "kueue_config" {
  source = "../../internal/manifests"
  count  = local.has_kueue_config ? 1 : 0

  name              = "kueue-config"
  namespace         = var.kueue_config_namespace
  manifests         = [join("\n---", local.kueue_documents)]
  ensure_namespaces = { for name in local.queue_namespaces : name => try(local.declared_namespaces[name][0], {}) }

  # On destroy, Kueue has to stay until it has taken its finalizers off these objects.
  wait = true

  depends_on = [helm_release.kueue, module.slice_controller]
}
