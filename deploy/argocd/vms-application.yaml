# Syncs a folder of CloudAccounts and ComputeInstances. Replace the value in capitals.
# It has no resources finalizer, so deleting it with kubectl deletes no VM.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: vms
  namespace: argocd
spec:
  project: default
  source:
    repoURL: YOUR_REPOSITORY
    targetRevision: HEAD
    path: vms
  destination:
    name: in-cluster
    namespace: vms
  syncPolicy:
    automated:
      # Removing a manifest deletes its VM, by default after a snapshot. See deletionPolicy.
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
      - ServerSideApply=true
      # A prune that awaits approval then holds up no other change of the same sync.
      - PruneLast=true
