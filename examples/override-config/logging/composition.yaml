apiVersion: compose/v1
kind: Composition
steps:
- name: variables
  function:
    starlark: variables.star
    config: {level: info, format: json}
  only: {kind: Deployment}
