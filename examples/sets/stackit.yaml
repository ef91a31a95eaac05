# Three VMs from one template. It works as it is in `drover sandbox`; on a real cloud, put in that cloud's names.
apiVersion: compute.drover.dev/v1alpha1
kind: ComputeInstanceSet
metadata:
  name: stackit-shop
spec:
  replicas: 3
  zones: [eu01-1, eu01-2]
  template:
    metadata:
      labels: { app: stackit-shop }
    spec:
      accountRef:
        name: stackit
      machineType: g2i.1
      image: Debian 12
      bootDisk: { sizeGiB: 20 }
      networkInterfaces:
        - network: private
      readinessProbe:
        httpGet: { port: 80, path: /healthz }
