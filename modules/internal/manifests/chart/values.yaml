ensureNamespaces: {}
manifests: []
