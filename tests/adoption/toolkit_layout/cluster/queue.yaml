apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: tpu-flavor}
spec:
  nodeLabels: {cloud.google.com/gke-tpu-accelerator: tpu7x}
  tolerations: [{key: google.com/tpu, value: present, effect: NoSchedule}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: cluster-queue}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [google.com/tpu, cpu, memory]
    flavors:
    - name: tpu-flavor
      resources:
      - {name: google.com/tpu, nominalQuota: 64}
      - {name: cpu, nominalQuota: 999999}
      - {name: memory, nominalQuota: 999999Gi}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: user-queue, namespace: default}
spec: {clusterQueue: cluster-queue}
