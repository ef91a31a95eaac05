# A VM that is backed up every night, and one snapshot of it that is taken now.
apiVersion: compute.drover.dev/v1alpha1
kind: ComputeInstance
metadata:
  name: shop-1
spec:
  accountRef:
    name: openstack
  machineType: small
  image: debian-12
  networkInterfaces:
    - network: private
  dataDisks:
    - name: data
      sizeGiB: 10
  snapshots:
    schedule:
      cron: 0 3 * * *
      timeZone: UTC
      keep: 7
---
apiVersion: compute.drover.dev/v1alpha1
kind: ComputeInstanceSnapshot
metadata:
  name: before-upgrade
spec:
  instance: shop-1
  keepFor: 30d # default: until you delete this object
  consistency: Stopped # shuts the guest down meanwhile; the default, Crash, does not
