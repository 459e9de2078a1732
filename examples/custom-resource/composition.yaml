apiVersion: compose/v1
kind: Composition
steps:
- resources: [shop.yaml]
- function:
    starlark: web-app.star
  only: {kind: WebApp}
- namespace: prod
