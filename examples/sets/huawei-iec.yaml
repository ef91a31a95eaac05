# Three VMs from one template. It works as it is in `drover sandbox`; on a real cloud, put in that cloud's names.
apiVersion: compute.drover.dev/v1alpha1
kind: ComputeInstanceSet
metadata:
  name: huawei-iec-shop
spec:
  replicas: 3
  template:
    metadata:
      labels: { app: huawei-iec-shop }
    spec:
      accountRef:
        name: huawei-iec
      zone: east-hangzhou # a subnet lies at one site, so each site takes a set of its own
      machineType: c6.large.2
      image: debian-12
      keyPair: ops
      networkInterfaces:
        - subnet: hangzhou-front
      huaweiIec:
        coverage: { operator: chinatelecom }
      readinessProbe:
        httpGet: { port: 80, path: /healthz }
