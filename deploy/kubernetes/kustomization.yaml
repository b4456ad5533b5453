apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [coordinator.yaml, workers.yaml]
# Name the image that you built and pushed.
images:
  - { name: opposition, newName: opposition, newTag: 0.1.0 }
