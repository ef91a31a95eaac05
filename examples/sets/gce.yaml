# Three VMs from one template. It works as it is in `drover sandbox`; on a real cloud, put in that cloud's names.
apiVersion: compute.drover.dev/v1alpha1
kind: ComputeInstanceSet
metadata:
  name: gce-shop
spec:
  replicas: 3
  zones: [us-central1-a, us-central1-b]
  template:
    metadata:
      labels: { app: gce-shop }
    spec:
      accountRef:
        name: gce
      machineType: e2-small
      image: debian-cloud/family/debian-12
      networkInterfaces:
        - network: default
      readinessProbe:
        httpGet: { port: 80, path: /healthz }
