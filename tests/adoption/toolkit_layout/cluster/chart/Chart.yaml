apiVersion: v2
name: manifests
version: 0.1.0
