# One VM. It works as it is in `drover sandbox`; on a real cloud, put in that cloud's names.
# To change the VM, edit a line and apply the file again.
apiVersion: compute.drover.dev/v1alpha1
kind: ComputeInstance
metadata:
  name: web-1
spec:
  accountRef:
    name: openstack # a CloudAccount in this namespace: see account.yaml
  machineType: small # the sandbox also has medium and large
  image: debian-12 # or debian-13; a new image erases the disk, so it waits for your approval
  networkInterfaces:
    - network: private
  securityGroups: [ssh, web]
  keyPair: ops
  powerState: Running # or Stopped, Suspended, Shelved
