# The controller makes its own certificate and looks up its namespace, Service, Secret and webhook configuration by
# name, so those four names are fixed.

locals {
  slice_namespace = "slice-controller-system"
  slice_manager   = "slice-controller-controller-manager"
  slice_service   = "slice-controller-webhook-service"
  slice_secret    = "slice-controller-webhook-server-cert"
  slice_webhooks  = "slice-controller-mutating-webhook-configuration"
  slice_labels    = { "app.kubernetes.io/name" = "slice-controller", control-plane = "controller-manager" }

  slice_job_kinds = [
    { group = "batch", version = "v1", kind = "job" },
    { group = "jobset.x-k8s.io", version = "v1alpha2", kind = "jobset" },
    { group = "leaderworkerset.x-k8s.io", version = "v1", kind = "leaderworkerset" },
    { group = "ray.io", version = "v1", kind = "raycluster" },
    { group = "ray.io", version = "v1", kind = "rayjob" },
  ]

  read = ["get", "list", "watch"]
  edit = ["get", "list", "watch", "patch", "update"]

  slice_rules = {
    ClusterRole = concat(
      [for job in local.slice_job_kinds : { apiGroups = [job.group], resources = ["${job.kind}s"], verbs = local.edit }],
      [
        { apiGroups = [""], resources = ["nodes", "pods"], verbs = local.read },
        { apiGroups = ["accelerator.gke.io"], resources = ["slices"], verbs = concat(local.edit, ["create", "delete"]) },
        { apiGroups = ["accelerator.gke.io"], resources = ["slices/finalizers"], verbs = ["update"] },
        { apiGroups = ["accelerator.gke.io"], resources = ["slices/status"], verbs = ["get", "patch", "update"] },
        { apiGroups = ["admissionregistration.k8s.io"], resources = ["mutatingwebhookconfigurations"], verbs = local.read },
        { apiGroups = ["admissionregistration.k8s.io"], resources = ["mutatingwebhookconfigurations"], resourceNames = [local.slice_webhooks], verbs = ["update"] },
        { apiGroups = ["authentication.k8s.io"], resources = ["tokenreviews"], verbs = ["create"] },
        { apiGroups = ["authorization.k8s.io"], resources = ["subjectaccessreviews"], verbs = ["create"] },
        { apiGroups = ["", "events.k8s.io"], resources = ["events"], verbs = ["create", "patch", "update", "watch"] },
        { apiGroups = ["kueue.x-k8s.io"], resources = ["admissionchecks"], verbs = local.read },
        { apiGroups = ["kueue.x-k8s.io"], resources = ["admissionchecks/status", "workloads/status"], verbs = ["get", "patch", "update"] },
        { apiGroups = ["kueue.x-k8s.io"], resources = ["workloads"], verbs = concat(local.edit, ["create"]) },
      ],
    )
    Role = [
      { apiGroups = [""], resources = ["configmaps"], verbs = concat(local.edit, ["create", "delete"]) },
      { apiGroups = [""], resources = ["secrets"], verbs = concat(local.read, ["update"]) },
      { apiGroups = ["coordination.k8s.io"], resources = ["leases"], verbs = concat(local.edit, ["create", "delete"]) },
    ]
  }

  slice_access = flatten([
    for kind, rules in local.slice_rules : [
      {
        apiVersion = "rbac.authorization.k8s.io/v1"
        kind       = kind
        metadata   = { name = local.slice_manager, labels = local.slice_labels }
        rules      = rules
      },
      {
        apiVersion = "rbac.authorization.k8s.io/v1"
        kind       = "${kind}Binding"
        metadata   = { name = local.slice_manager, labels = local.slice_labels }
        roleRef    = { apiGroup = "rbac.authorization.k8s.io", kind = kind, name = local.slice_manager }
        subjects   = [{ kind = "ServiceAccount", name = local.slice_manager, namespace = local.slice_namespace }]
      },
    ]
  ])

  slice_services = [
    for name, port in {
      (local.slice_service)                    = { name = "webhook", port = 443, targetPort = 9443 }
      "${local.slice_manager}-metrics-service" = { name = "metrics", port = 8443, targetPort = 8443 }
      } : {
      apiVersion = "v1"
      kind       = "Service"
      metadata   = { name = name, labels = local.slice_labels }
      spec       = { ports = [port], selector = local.slice_labels }
    }
  ]

  slice_container = {
    name    = "manager"
    image   = local.images.slice-controller
    command = ["/manager"]
    args = [
      "--activation-timeout=60m",
      "--add-preferred-node-affinity=${local.prefers_node_affinity}",
      "--default-slice-health-node-affinity=HEALTHY_AND_DEGRADED",
      "--feature-gates=UseRetryMechanismForSliceCreation=true",
      "--health-probe-bind-address=:8081",
      "--kube-api-burst=200",
      "--kube-api-qps=100",
      "--leader-elect",
      "--metrics-bind-address=:8443",
      "--reuse-slices=true",
      "--zap-log-level=3",
    ]
    ports          = [{ name = "webhook-server", containerPort = 9443 }, { name = "metrics", containerPort = 8443 }]
    livenessProbe  = { httpGet = { path = "/healthz", port = 8081 }, initialDelaySeconds = 15, periodSeconds = 20 }
    readinessProbe = { httpGet = { path = "/readyz", port = 8081 }, initialDelaySeconds = 5, periodSeconds = 10 }
    resources = {
      requests = { cpu = local.sizes.slice_cpu_request, memory = local.sizes.slice_memory_request }
      limits   = { cpu = local.sizes.slice_cpu_limit, memory = local.sizes.slice_memory_limit }
    }
    securityContext = { allowPrivilegeEscalation = false, capabilities = { drop = ["ALL"] } }
    volumeMounts    = [{ name = "cert", mountPath = "/tmp/k8s-webhook-server/serving-certs", readOnly = true }]
  }

  slice_deployment = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = local.slice_manager, labels = local.slice_labels }
    spec = {
      replicas = 1
      selector = { matchLabels = local.slice_labels }
      template = {
        metadata = { labels = local.slice_labels }
        spec = {
          containers                    = [local.slice_container]
          securityContext               = { runAsNonRoot = true, seccompProfile = { type = "RuntimeDefault" } }
          serviceAccountName            = local.slice_manager
          terminationGracePeriodSeconds = 10
          tolerations                   = [local.system_toleration]
          volumes                       = [{ name = "cert", secret = { secretName = local.slice_secret } }]
        }
      }
    }
  }

  # The hooks fail closed, since a job that slips past them is placed wrongly. They only ever edit queued jobs, so the
  # selectors keep a dead controller from blocking anything else.
  slice_webhook_configuration = {
    apiVersion = "admissionregistration.k8s.io/v1"
    kind       = "MutatingWebhookConfiguration"
    metadata   = { name = local.slice_webhooks, labels = local.slice_labels }
    webhooks = [
      for job in local.slice_job_kinds : {
        name                    = "m${job.kind}.kb.io"
        admissionReviewVersions = ["v1"]
        failurePolicy           = "Fail"
        sideEffects             = "None"
        rules                   = [{ apiGroups = [job.group], apiVersions = [job.version], operations = ["CREATE"], resources = ["${job.kind}s"] }]
        objectSelector          = { matchExpressions = [{ key = "kueue.x-k8s.io/queue-name", operator = "Exists" }] }
        namespaceSelector = { matchExpressions = [{
          key      = "kubernetes.io/metadata.name"
          operator = "NotIn"
          values   = ["kube-system", "kueue-system", "jobset-system", local.slice_namespace]
        }] }
        clientConfig = { service = {
          name      = local.slice_service
          namespace = local.slice_namespace
          path      = "/mutate-${replace(job.group, ".", "-")}-${job.version}-${job.kind}"
        } }
      }
    ]
  }

  slice_objects = concat(local.slice_access, local.slice_services, [
    { apiVersion = "v1", kind = "ServiceAccount", metadata = { name = local.slice_manager, labels = local.slice_labels } },
    { apiVersion = "v1", kind = "Secret", metadata = { name = local.slice_secret, labels = local.slice_labels } },
    local.slice_deployment,
    local.slice_webhook_configuration,
  ])

  # A release in another namespace has to say where each object goes. It also keeps the Namespace that it has always
  # had, or its next upgrade would delete that.
  slice_release_namespace = coalesce(var.slice_controller_release_namespace, local.slice_namespace)
  slice_manifests = local.slice_release_namespace == local.slice_namespace ? [for object in local.slice_objects : yamlencode(object)] : concat(
    [yamlencode({ apiVersion = "v1", kind = "Namespace", metadata = { name = local.slice_namespace } })],
    [
      for object in local.slice_objects : yamlencode(merge(object, {
        metadata = merge(object.metadata, can(regex("^(Cluster|Mutating)", object.kind)) ? {} : { namespace = local.slice_namespace })
      }))
    ],
  )
}

module "slice_controller" {
  source = "../../internal/manifests"
  count  = var.kueue.enable_dynamic_slicing_for_tpus ? 1 : 0

  name      = "slice-controller"
  namespace = local.slice_release_namespace
  manifests = local.slice_manifests
  timeout   = local.timeout
  wait      = true

  depends_on = [helm_release.kueue]
}
