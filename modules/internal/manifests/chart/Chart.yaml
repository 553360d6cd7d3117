apiVersion: v2
name: manifests
description: Installs the YAML documents in its values, unchanged.
type: application
version: 1.0.0
