apiVersion: v2
name: drover
description: A Kubernetes operator that keeps cloud VMs equal to their ComputeInstance manifests
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [operator, gitops, openstack, virtual-machine]
