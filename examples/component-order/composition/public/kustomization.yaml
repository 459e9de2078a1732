apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: Ingress, labelSelector: exposure=public}
  patch: |
    - {op: replace, path: /spec/ingressClassName, value: public}
