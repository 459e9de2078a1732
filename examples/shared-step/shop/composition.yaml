apiVersion: compose/v1
kind: Composition
steps:
- resources: [deployment.yaml]
- include: ../logging
