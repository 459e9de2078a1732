apiVersion: compose/v1
kind: Composition
steps:
- resources: [ingress.yaml]
- labels:
  - pairs: {exposure: public}
- include: ../public # sees the labels
