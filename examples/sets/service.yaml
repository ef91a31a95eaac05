# Leads to the ready VMs of openstack.yaml. The operator needs --publish-endpoints, which the sandbox has.
apiVersion: v1
kind: Service
metadata:
  name: shop
  annotations:
    compute.drover.dev/selector: app=shop
spec:
  ports:
    - { name: http, port: 80 }
