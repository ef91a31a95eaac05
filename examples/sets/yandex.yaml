# Three VMs from one template. It works as it is in `drover sandbox`; on a real cloud, put in that cloud's names.
apiVersion: compute.drover.dev/v1alpha1
kind: ComputeInstanceSet
metadata:
  name: yandex-shop
spec:
  replicas: 3
  template:
    metadata:
      labels: { app: yandex-shop }
    spec:
      accountRef:
        name: yandex
      zone: ru-central1-a # a subnet lies in one zone, so each zone takes a set of its own
      machineType: standard-v3
      image: family/debian-12
      networkInterfaces:
        - subnet: e9bsubnet0a000000000
      yandex:
        resources: { cores: 2, memoryGiB: 2 }
      readinessProbe:
        httpGet: { port: 80, path: /healthz }
