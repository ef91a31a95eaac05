# A web server with a public address, set up by cloud-init. It works as it is in `drover sandbox`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-setup
data:
  user-data: |
    #cloud-config
    packages: [nginx]
---
apiVersion: compute.drover.dev/v1alpha1
kind: ComputeInstance
metadata:
  name: web-2
spec:
  accountRef:
    name: openstack
  machineType: small
  image: debian-12
  networkInterfaces:
    - network: private
      primary: true
      publicIP: {} # any free one; it shows in status.address
    - network: backend
  securityGroups: [ssh, web]
  keyPair: ops
  userData:
    configMapKeyRef: { name: web-setup, key: user-data }
  metadata:
    team: shop
  tags: [web]
  updatePolicy:
    rebuild: Automatic # it holds no data, so a new image needs no approval
