resources: [service.yaml, client.yaml]
replacements:
- source: {kind: Service, name: web, fieldPath: metadata.namespace}
  targets:
  - select: {kind: ConfigMap, name: client}
    fieldPaths: [data.host]
    options: {delimiter: ., index: 1}
