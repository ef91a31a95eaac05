# A VM whose data no single commit can erase. It works as it is in `drover sandbox`.
apiVersion: compute.drover.dev/v1alpha1
kind: ComputeInstance
metadata:
  name: db-1
spec:
  accountRef:
    name: openstack
  machineType: medium
  image: debian-12
  zone: az-a
  bootDisk:
    sizeGiB: 20 # boots from a volume
  dataDisks:
    - name: data # outlives the VM, and moves to its replacement
      sizeGiB: 100 # raise it to grow the disk while the VM runs
      type: fast
  networkInterfaces:
    - network: backend
  securityGroups: [ssh]
  keyPair: ops
  updatePolicy:
    restart: Approve # even a resize waits for a person
    replace: Never
  onExternalDeletion: Report
