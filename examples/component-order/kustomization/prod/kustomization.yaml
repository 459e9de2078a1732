resources: [ingress.yaml]
labels:
- pairs: {exposure: public}
components: [../public]
