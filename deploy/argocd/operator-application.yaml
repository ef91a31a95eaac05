# Installs Drover from a copy of its repository. Replace the three values in capitals.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: drover
  namespace: argocd
spec:
  project: default
  source:
    repoURL: YOUR_COPY_OF_DROVER
    targetRevision: HEAD
    path: charts/drover
    helm:
      valuesObject:
        image:
          repository: YOUR_IMAGE
        clusterId: YOUR_CLUSTER_ID
  destination:
    name: in-cluster
    namespace: drover-system
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
      - ServerSideApply=true
    managedNamespaceMetadata:
      labels:
        pod-security.kubernetes.io/enforce: restricted
