# The login to a real OpenStack project. Keep the Secret out of Git: you can make it from the
# clouds.yaml that the cloud's console hands out, with
#   kubectl create secret generic my-cloud --from-file=clouds.yaml
apiVersion: v1
kind: Secret
metadata:
  name: my-cloud
stringData:
  clouds.yaml: |
    clouds:
      my-cloud:
        auth_type: v3applicationcredential
        auth:
          auth_url: https://keystone.example.com:5000/v3
          application_credential_id: YOUR-CREDENTIAL-ID
          application_credential_secret: YOUR-CREDENTIAL-SECRET
        region_name: RegionOne
---
apiVersion: compute.drover.dev/v1alpha1
kind: CloudAccount
metadata:
  name: default # serves the ComputeInstances of this namespace that have no accountRef
spec:
  provider: OpenStack
  credentials:
    secretRef:
      name: my-cloud
