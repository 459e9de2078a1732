resources: [ingress.yaml]
configMapGenerator:
- name: settings
  literals: [domain=test.example.com]
replacements:
- source: {kind: ConfigMap, name: settings, fieldPath: data.domain}
  targets:
  - select: {kind: Ingress, name: web}
    fieldPaths: [spec.rules.0.host]
