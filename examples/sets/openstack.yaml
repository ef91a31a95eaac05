# Three VMs from one template. It works as it is in `drover sandbox`; on a real cloud, put in that cloud's names.
apiVersion: compute.drover.dev/v1alpha1
kind: ComputeInstanceSet
metadata:
  name: shop
spec:
  replicas: 3
  zones: [az-a, az-b]
  rollout: { maxUnavailable: 1 }
  template:
    metadata:
      labels: { app: shop }
    spec:
      accountRef:
        name: openstack
      machineType: small
      image: debian-12
      networkInterfaces:
        - network: private
      readinessProbe:
        httpGet: { port: 80, path: /healthz }
