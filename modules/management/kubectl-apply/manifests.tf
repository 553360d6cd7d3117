locals {
  entries = [
    for entry in var.apply_manifests : merge(entry, {
      is_url    = can(regex("^https?://", entry.source))
      is_inline = entry.source == null || entry.source == ""
      namespace = coalesce(entry.namespace, "default")
      variables = entry.template_vars == null ? {} : entry.template_vars
    }) if entry.enable
  ]

  # A release that changes its name is uninstalled, so the name must survive edits. Without `name`, it comes from the
  # last part of the source, less its extensions and version number: never from the text, the variables or the position.
  entry_names = [
    for entry in local.entries : entry.name != null && entry.name != "" ? entry.name : join("-", [
      entry.is_inline ? "inline" : substr(replace(basename(replace(entry.source, "/[?#].*/", "")), "/([-_]v?[0-9]+[.][0-9].*|([.](ya?ml|json|tftpl))+)$/", ""), 0, 30),
      substr(sha1("${var.module_id}/${entry.namespace}"), 0, 7),
    ])
  ]

  entry_texts = [
    for entry in local.entries : (
      entry.is_inline ? [entry.content == null ? "" : entry.content] :
      entry.is_url ? [data.http.manifest[entry.source].response_body] :
      [
        for path in coalescelist([for name in fileset(entry.source, "*.{yaml,yml,tftpl}") : "${entry.source}/${name}"], [entry.source]) :
        endswith(path, ".tftpl") || length(entry.variables) > 0 ? templatefile(path, entry.variables) : file(path)
      ]
    )
  ]

  # Unnamed entries that come to the same name share a release.
  entry_keys      = [for name in local.entry_names : trim(replace(lower(name), "/[^a-z0-9]+/", "-"), "-")]
  release_members = { for i, key in local.entry_keys : lookup(var.manifest_releases, key, key) => i... }

  releases = {
    for key, members in local.release_members : key => {
      name      = "manifest-${key}"
      namespace = local.entries[members[0]].namespace
      texts     = flatten([for i in members : local.entry_texts[i]])
      wait      = anytrue([for i in members : local.entries[i].wait_for_rollout])
    }
  }

  # The Kueue configuration goes first and may have to create a namespace that an entry declares, for it to adopt.
  declared_namespaces = {
    for found in flatten([
      for release in values(local.releases) : [
        for document in split("\n---", join("\n---\n", release.texts)) : {
          name = try(yamldecode(document).metadata.name, "")
          heir = { release = release.name, release_namespace = release.namespace }
        } if length(regexall("(?m)^\"?kind\"?: *[\"']?Namespace\\b", document)) > 0
      ]
    ]) : found.name => found.heir...
  }
}

data "http" "manifest" {
  for_each = toset([for entry in local.entries : entry.source if entry.is_url])

  url = each.key

  retry {
    attempts = 2
  }

  lifecycle {
    postcondition {
      condition     = self.status_code < 300
      error_message = "${each.key} answered with status ${self.status_code}. Correct the source in apply_manifests."
    }
  }
}

module "manifest" {
  source   = "../../internal/manifests"
  for_each = local.release_members

  name      = local.releases[each.key].name
  namespace = local.releases[each.key].namespace
  manifests = local.releases[each.key].texts
  atomic    = local.releases[each.key].wait
  wait      = local.releases[each.key].wait
  timeout   = local.timeout

  depends_on = [helm_release.kueue, module.slice_controller, module.kueue_config]
}
