apiVersion: v1
kind: ConfigMap
metadata:
  name: client
  namespace: default
data:
  host: web.NAMESPACE.svc
