manifests: []
