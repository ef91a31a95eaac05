apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - install.yaml
images:
  # No image is published. Build the Dockerfile, push it, and put its name in newName.
  - name: drover
    newName: drover
